import {
  apiVersionOf,
  deploymentsOf,
  kinds,
  LABELS,
  type ClusterExtension,
  type ClusterServiceVersion,
  type GroupVersionKind,
  type Property,
} from '@olm-ts/api';
import {
  checkObjects,
  mayDo,
  missingRights,
  refusalOf,
  rehearseObjects,
  type Writer,
} from '@olm-ts/applier';
import {
  belongsTo,
  checkCsv,
  csvOwner,
  describeRights,
  isKind,
  mayAdopt,
  servesKind,
  type Install,
} from '@olm-ts/installer';
import type { Refusal } from '@olm-ts/installer/crd';
import { isForbidden, OwnedByAnotherError } from '@olm-ts/kube';
import { crdCache, csvCache } from '@olm-ts/lifecycle/shared';
import { unmetDependencies } from '@olm-ts/resolver/v1';
import { operatorsFor, type RenderedExtension } from '@olm-ts/v1-rules';
import { recordOf, type ExtensionContext } from './context.ts';

const CRD = kinds.CustomResourceDefinition;

/** A release that is about to be written. */
export interface Candidate {
  readonly extension: ClusterExtension;
  readonly sets: RenderedExtension['sets'];
  readonly install: Install;
  readonly writer: Writer;
  readonly package: string;
  readonly properties: readonly Property[];
  readonly watchNamespace: string | undefined;
  readonly takesOver: ClusterServiceVersion | undefined;
}

const crdNamesOf = ({ sets }: Candidate) =>
  sets.flatMap(({ objects }) =>
    objects.flatMap(({ object }) => (isKind(object, CRD) ? object.metadata.name : [])),
  );

async function missingDependencies(context: ExtensionContext, candidate: Candidate) {
  const { client, signal } = context;
  const { csv, owner } = candidate.install;
  const others = context.records.list().filter(({ extension }) => extension !== owner.name);
  const served = candidate.watchNamespace ?? owner.namespace;
  const installed = operatorsFor(served, context.cache(csvCache).list(), others);
  const crds = context.cache(crdCache);
  const serves = async (api: GroupVersionKind) =>
    crds.list().some((crd) => servesKind(crd, api)) ||
    // Discovery remembers a CRD that has gone, so it is asked only about other APIs.
    (!!context.reader.cached.get(kinds.APIService, { name: `${api.version}.${api.group}` }) &&
      !!(await client.discover(apiVersionOf(api), api.kind, { signal })));
  const { name } = csv.metadata;
  const bundle = { ...candidate, name, version: csv.spec.version ?? '' };
  return (await unmetDependencies(bundle, installed, serves)).map((need) => ({
    reason: 'MissingDependency',
    message: `${name} requires ${need}, which the cluster does not have`,
    remedy: 'Install it first, as a ClusterExtension or a Subscription.',
  }));
}

async function takenDeployments(
  { client, signal }: ExtensionContext,
  { install, takesOver }: Candidate,
) {
  const { namespace } = install.owner;
  const reads = deploymentsOf(install.csv).map(({ name }) =>
    client.get(kinds.Deployment, { namespace, name }, { signal }),
  );
  return (await Promise.all(reads)).flatMap((live) =>
    live && !mayAdopt(install, live) && !(takesOver && belongsTo(live, csvOwner(takesOver)))
      ? refusalOf(new OwnedByAnotherError(live))
      : [],
  );
}

/** OLM itself moves a CRD through an upgrade, but only one that the account could have written. */
async function deniedCrds(context: ExtensionContext, candidate: Candidate): Promise<Refusal[]> {
  const { namespace, serviceAccount } = candidate.extension.spec;
  const account = { client: candidate.writer.installer, signal: context.signal };
  const reviews = crdNamesOf(candidate).map(async (name) => {
    const asked = context.cache(crdCache).get({ name })
      ? { verb: 'update', name }
      : { verb: 'create' };
    if (await mayDo(account, { ...asked, group: CRD.group, resource: CRD.plural })) return [];
    return {
      reason: 'PermissionDenied',
      message: `ServiceAccount ${namespace}/${serviceAccount?.name} is forbidden to ${asked.verb} CustomResourceDefinition ${name}`,
      remedy: 'Use an account that has those rights.',
    };
  });
  return (await Promise.all(reviews)).flat();
}

/** The API server names one missing right at a time, so an account is told all that it lacks. */
async function withAllRights({ extension, sets, writer }: Candidate, refusals: Refusal[]) {
  const [first] = refusals;
  const account = extension.spec.serviceAccount?.name;
  if (first?.reason !== 'PermissionDenied' || !account) return refusals;
  // The sets already hold the roles for the watched namespace, so nothing is extended.
  const reviews = sets.map((set) => missingRights(writer, set, [], { withCrds: true }));
  const lacks = (await Promise.all(reviews)).flatMap((missing) =>
    missing?.rights.size ? describeRights(missing.rights) : [],
  );
  if (lacks.length === 0) return refusals;
  const message = `${first.message}. In all, ServiceAccount ${extension.spec.namespace}/${account} lacks these rights. ${lacks.join(' ')}`;
  return [{ ...first, message }, ...refusals.filter(({ reason }) => reason !== first.reason)];
}

/** All that is in the way of a release. Nothing is stored, so a refusal leaves the operator whole. */
export async function checkRelease(
  context: ExtensionContext,
  candidate: Candidate,
): Promise<Refusal[]> {
  const { client, signal } = context;
  const { extension, sets, install, writer } = candidate;
  const [isUnlimited, findings, ...found] = await Promise.all([
    writer.installer === client ||
      mayDo({ client: writer.installer, signal }, { verb: '*', group: '*', resource: '*' }),
    Promise.all(sets.map((set) => checkObjects(client, set, { signal }))),
    missingDependencies(context, candidate),
    takenDeployments(context, candidate),
  ]);
  const refusals = [...found.flat(), ...findings.flatMap((each) => each.refusals)];
  if (refusals.length > 0) return refusals;
  const misconfigured = checkCsv(install.csv, { config: install.config }).map(({ message }) => ({
    reason: 'InvalidConfiguration',
    message,
    remedy: 'Correct spec.config.inline.deploymentConfig.',
  }));
  if (misconfigured.length > 0) return misconfigured;

  // A dry run doubles the API server's work, so it is kept for when something is at stake.
  if (!isUnlimited || install.predecessors.length > 0) {
    const [denied, ...errors] = await Promise.all([
      isUnlimited ? [] : deniedCrds(context, candidate),
      ...sets.map((set) => rehearseObjects(writer, set, () => install.config)),
    ]);
    const failures = errors.flat().sort((a, b) => +isForbidden(b) - +isForbidden(a));
    if (denied.length + failures.length > 0)
      return withAllRights(candidate, [...denied, ...failures.map(refusalOf)]);
  }
  for (const message of findings.flatMap(({ warnings }) => warnings))
    context.recordEvent(extension, { type: 'Warning', reason: 'CRDValidation', message });
  return [];
}

/** The CRDs of a release that exist, and that no OLM wrote. With the record lost, that may be any. */
export function borrowedCrdsOf(context: ExtensionContext, candidate: Candidate): string[] {
  const { metadata, status } = candidate.extension;
  const isLost = status?.install !== undefined && !recordOf(context, metadata.name);
  return crdNamesOf(candidate).filter((name) => {
    const crd = context.cache(crdCache).get({ name });
    return crd && (isLost || crd.metadata.labels?.[LABELS.managed] !== 'true');
  });
}
