import {
  compareVersions,
  conversionWebhookOf,
  parseTolerantVersion,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
} from '@olm-ts/api';
import { conversionFor, type Conversion } from '../render/registrations.ts';

/** An install that ships a CRD, through whichever API it was asked for. */
export interface CrdOwner {
  readonly namespace: string;
  /** The bundle's name, such as `etcd.v1.0.0`. */
  readonly name: string;
  readonly version?: string | undefined;
  /** The versions of the CRD that its operator declares. */
  readonly uses: readonly string[];
  /** The conversion webhook that OLM runs for it, without a CA. */
  readonly converter?: Conversion | undefined;
  /** Its administrator accepts stored objects that the new schema would reject, as long as none loses a value. */
  readonly toleratesMisfits?: boolean | undefined;
  /** A plan that does not hold its bundle adds the CRD to it, so the definition is not that bundle's. */
  readonly isAddedTo?: boolean | undefined;
}

/** A CSV as the owner of one CRD. A bundle's CSV does not know its `namespace` yet. */
export function crdOwnerOf(
  csv: ClusterServiceVersion,
  crdName: string,
  namespace = csv.metadata.namespace ?? '',
): CrdOwner {
  const { name } = csv.metadata;
  const owned = csv.spec.customresourcedefinitions?.owned ?? [];
  const webhook = conversionWebhookOf(csv, crdName);
  return {
    namespace,
    name,
    version: csv.spec.version,
    uses: owned.filter((crd) => crd.name === crdName).map(({ version }) => version),
    converter: webhook && conversionFor(namespace, webhook),
  };
}

export function isSameOperator(a: CrdOwner, b: CrdOwner): boolean {
  const stem = ({ name }: CrdOwner) => name.replace(/[.-]v?\d+\.\d.*$/, '');
  return stem(a) === stem(b);
}

export function isNewer(a: CrdOwner, b: CrdOwner): boolean {
  const [left, right] = [a, b].map(({ version }) => parseTolerantVersion(version ?? ''));
  return !!left && !!right && compareVersions(left, right) > 0;
}

export function leadsToSameService(a: Conversion | undefined, b: Conversion | undefined): boolean {
  const [left, right] = [a, b].map((each) => each?.webhook?.clientConfig?.service);
  return !!left && left.name === right?.name && left.namespace === right.namespace;
}

export function isConvertedBy(crd: CustomResourceDefinition, { converter }: CrdOwner): boolean {
  return leadsToSameService(crd.spec.conversion, converter);
}
