import {
  deploymentsOf,
  gvkOf,
  isDnsLabel,
  kinds,
  parseVersion,
  recordOf,
  textOf,
  timestamp,
  type ClusterServiceVersion,
  type Manifest,
} from '@olm-ts/api';
import { ANNOTATION_PREFIX, normalizeCsv, SUPPORTED_KINDS } from '@olm-ts/bundle';
import { checkCsv } from '@olm-ts/bundle/installable';
import { invalidInput, invalidOption } from '../errors.ts';
import { yamlFile } from '../files.ts';
import { containersOf, fillCsv, stubCsv, type BaseCsv } from './csv.ts';
import { describeObject, Inputs } from './inputs.ts';

export interface GenerateOptions {
  /** What `kustomize build` would print. A CSV named `<package>.…` among them is the base. */
  readonly manifests: readonly object[];
  readonly package: string;
  /** The default is the base's. */
  readonly version?: string | undefined;
  /** The default is `alpha`. */
  readonly channels?: readonly string[] | undefined;
  readonly defaultChannel?: string | undefined;
  /** Accounts that no Deployment runs as, whose rights also belong in the CSV. */
  readonly extraServiceAccounts?: readonly string[] | undefined;
  /** For the CSV's annotation. Unset, the base's stays: the clock is never read. */
  readonly createdAt?: Date | undefined;
}

export interface GeneratedBundle {
  readonly package: string;
  readonly csv: ClusterServiceVersion;
  /** Every other object that OLM will install. */
  readonly manifests: readonly Manifest[];
  /** Those of `metadata/annotations.yaml`, which are also the image's labels. */
  readonly annotations: Readonly<Record<string, string>>;
  readonly scorecard?: Manifest | undefined;
  /** Each thing that was left out or changed, or that would stop an install. */
  readonly notes: readonly string[];
}

const SCORECARD = { apiVersion: 'scorecard.operatorframework.io/v1alpha3', kind: 'Configuration' };
/** OLM mounts its own certificate here, in place of the author's. */
const WEBHOOK_CERTIFICATES = '/tmp/k8s-webhook-server/serving-certs';
const SCORECARD_FOLDER = 'tests/scorecard/';
export const TEST_PREFIX = 'operators.operatorframework.io.test.';

/** Makes a bundle of an operator's plain manifests. The same input always gives the same bundle. */
export function generateBundle(options: GenerateOptions): GeneratedBundle {
  const { package: name, extraServiceAccounts = [], createdAt } = options;
  if (!isDnsLabel(name)) {
    throw invalidOption(
      `"${name}" cannot name a package. Use up to 63 of a-z, 0-9 and inner hyphens.`,
    );
  }
  const inputs = new Inputs(options.manifests);
  const base = takeBase(inputs, name);
  const version = options.version ?? base.spec?.version;
  if (!version || !parseVersion(version)) {
    const cause = version ? `"${version}" is not a semantic version` : 'The bundle has no version';
    throw invalidOption(`${cause}. Give one with --version, such as 1.2.3.`);
  }
  const csv = fillCsv(base, inputs, extraServiceAccounts);
  csv.spec.version = version;
  // A name cannot hold the plus sign of build metadata.
  const suffix = version.toLowerCase().replace('+', '-');
  csv.metadata.name = csv.spec.release
    ? `${name}-v${version}-${csv.spec.release}`
    : `${name}.v${suffix}`;
  if (createdAt) {
    csv.metadata.annotations = { ...csv.metadata.annotations, createdAt: timestamp(createdAt) };
  }

  const [scorecard] = inputs.take(inputs.of(SCORECARD).slice(0, 1));
  const manifests = inputs.left.flatMap((object) => asBundleManifest(object, inputs, csv));
  const checked = normalizeCsv(csv);
  const problems = checkCsv(checked.csv).map(({ message }) => `It will not install: ${message}`);
  if (deploymentsOf(csv).length === 0)
    problems.push('The input has no Deployment, so nothing will run.');
  return {
    package: name,
    csv,
    manifests,
    annotations: annotationsOf(options, Boolean(scorecard)),
    scorecard,
    notes: [...new Set([...inputs.notes, ...checked.warnings, ...problems])],
  };
}

export function isBaseOf(packageName: string, object: object): boolean {
  const { kind, metadata } = recordOf(object);
  const name = textOf(recordOf(metadata).name);
  return (
    kind === kinds.ClusterServiceVersion.kind &&
    [`${packageName}.`, `${packageName}-v`].some((start) => `${name}.`.startsWith(start))
  );
}

function takeBase(inputs: Inputs, packageName: string): BaseCsv {
  const all = inputs.take(inputs.of<BaseCsv>(kinds.ClusterServiceVersion));
  const base = all.find((csv) => isBaseOf(packageName, csv));
  for (const other of all.filter((csv) => csv !== base)) {
    inputs.notes.push(
      `${describeObject(other)} is left out: the base is the first CSV whose name starts with "${packageName}.".`,
    );
  }
  return base ?? stubCsv(packageName);
}

function asBundleManifest(
  object: Manifest,
  inputs: Inputs,
  csv: ClusterServiceVersion,
): Manifest[] {
  if (!SUPPORTED_KINDS.has(object.kind)) {
    inputs.notes.push(`${describeObject(object)} is left out: ${whyUnsupported(object, csv)}`);
    return [];
  }
  if (!object.metadata.name)
    throw invalidInput(`A ${object.kind} has no name. Set its metadata.name.`);
  const { namespace, ...metadata } = object.metadata;
  const own = inputs.of(kinds.Deployment).map((deployment) => deployment.metadata.namespace);
  if (namespace && own.some(Boolean) && !own.includes(namespace)) {
    inputs.notes.push(
      `${describeObject(object)} is for namespace ${namespace}, but OLM puts it in the operator's.`,
    );
  }
  return [{ ...object, metadata }];
}

function whyUnsupported(object: Manifest, csv: ClusterServiceVersion): string {
  if (object.kind === kinds.Namespace.kind) return 'whoever installs the operator chooses one.';
  if (gvkOf(object).group !== 'cert-manager.io') {
    return 'OLM does not install that kind from a bundle. Let the operator create it.';
  }
  const { secretName } = recordOf(object.spec);
  const isMounted = deploymentsOf(csv).some((deployment) => {
    const volume = deployment.spec.template.spec?.volumes?.find(
      ({ secret }) => secret && !secret.optional && secret.secretName === secretName,
    );
    return containersOf([deployment])
      .flatMap(({ volumeMounts }) => volumeMounts ?? [])
      .some(({ name, mountPath }) => name === volume?.name && mountPath !== WEBHOOK_CERTIFICATES);
  });
  const advice = isMounted
    ? ` Remove the volume of Secret ${textOf(secretName)}, or the pod will wait for it.`
    : '';
  return `OLM issues the certificates of webhooks itself.${advice}`;
}

function annotationsOf(
  { package: name, channels = ['alpha'], defaultChannel }: GenerateOptions,
  hasScorecard: boolean,
) {
  if (channels.length === 0 || channels.some((channel) => !/^[^\s,]+$/.test(channel))) {
    throw invalidOption('Give --channels as names between commas, such as stable,fast.');
  }
  return {
    [`${ANNOTATION_PREFIX}mediatype.v1`]: 'registry+v1',
    [`${ANNOTATION_PREFIX}manifests.v1`]: 'manifests/',
    [`${ANNOTATION_PREFIX}metadata.v1`]: 'metadata/',
    [`${ANNOTATION_PREFIX}package.v1`]: name,
    [`${ANNOTATION_PREFIX}channels.v1`]: channels.join(','),
    ...(defaultChannel && { [`${ANNOTATION_PREFIX}channel.default.v1`]: defaultChannel }),
    ...(hasScorecard && {
      [`${TEST_PREFIX}mediatype.v1`]: 'scorecard+v1',
      [`${TEST_PREFIX}config.v1`]: SCORECARD_FOLDER,
    }),
  };
}

function fileNameOf(object: Manifest): string {
  const { group, version, kind } = gvkOf(object);
  const { group: crdGroup, names } = recordOf(object.spec);
  const parts =
    kind === kinds.CustomResourceDefinition.kind
      ? [crdGroup, recordOf(names).plural].map(textOf)
      : [object.metadata.name, group, version, kind.toLowerCase()];
  // A name must not lead out of the folder, or hide the file.
  return `${parts
    .filter(Boolean)
    .join('_')
    .replace(/^\.|[/\\]/g, '_')}.yaml`;
}

/** A bundle's files by path, under the names that operator-sdk gives them. */
export function bundleFiles(bundle: GeneratedBundle): Map<string, string> {
  const files = new Map([
    [`manifests/${bundle.package}.clusterserviceversion.yaml`, yamlFile(bundle.csv)],
  ]);
  for (const object of bundle.manifests) {
    const name = fileNameOf(object);
    let path = `manifests/${name}`;
    for (let copy = 0; files.has(path); copy++) path = `manifests/dup${copy}_${name}`;
    files.set(path, yamlFile(object));
  }
  files.set('metadata/annotations.yaml', yamlFile({ annotations: bundle.annotations }));
  if (bundle.scorecard) files.set(`${SCORECARD_FOLDER}config.yaml`, yamlFile(bundle.scorecard));
  return files;
}
