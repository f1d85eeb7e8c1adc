import {
  kinds,
  typeMeta,
  type Deployment,
  type PodSpec,
  type StrategyDeployment,
} from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { diff } from '@olm-ts/semantic-diff';
import { belongsTo, labelsNaming, ownedByReference } from '../owner.ts';
import { CA_HASH_ANNOTATION, caHash } from './certificate.ts';
import { applyConfig, mergeByName } from './config.ts';
import type { Drift, Install, Revision } from './install.ts';

/** The label that records what a Deployment was built from. */
export const SPEC_HASH_LABEL = 'olm.deployment-spec-hash';
// Upstream's hashes are base 62, so a dash tells ours apart.
const OUR_HASH = 'ts-';

interface DeploymentInputs extends Revision, Pick<Install, 'config' | 'proxy'> {
  /** For a Deployment that serves a webhook or an APIService. */
  readonly certificate?: { readonly secretName: string; readonly ca: string } | undefined;
}

const CERTIFICATE_MOUNTS = [
  { name: 'apiservice-cert', mountPath: '/apiserver.local.config/certificates', file: 'apiserver' },
  { name: 'webhook-cert', mountPath: '/tmp/k8s-webhook-server/serving-certs', file: 'tls' },
];

/**
 * The Deployment for one entry of a CSV's strategy. Its pod template is the one that OLM v0 builds,
 * in the same order: any difference would restart the operator when a cluster is taken over.
 */
export function deploymentFor(
  { name, label, spec: given }: StrategyDeployment,
  { csv, owner, env, config, proxy, certificate }: DeploymentInputs,
): Deployment {
  const spec = structuredClone(given);
  const pod = (spec.template.spec ??= { containers: [] });
  if (certificate) mountCertificate(pod, certificate.secretName);
  const annotations = {
    ...config?.annotations,
    ...spec.template.metadata?.annotations,
    ...(certificate && { [CA_HASH_ANNOTATION]: caHash(certificate.ca) }),
    ...csv.metadata.annotations,
  };
  spec.template.metadata = { ...spec.template.metadata, annotations };
  applyConfig(name, spec, pod, config, proxy);
  for (const container of pod.containers) container.env = mergeByName(container.env, env);
  spec.revisionHistoryLimit = 1;

  const metadata = ownedByReference(owner, name);
  const hash = OUR_HASH + contentHash([spec, label, config?.annotations]);
  const labels = { ...label, ...metadata.labels, ...labelsNaming(owner), [SPEC_HASH_LABEL]: hash };
  const deployment = { metadata: { ...metadata, labels, annotations: config?.annotations }, spec };
  // The round trip drops the fields that were left undefined.
  return JSON.parse(JSON.stringify({ ...typeMeta(kinds.Deployment), ...deployment })) as Deployment;
}

function mountCertificate(pod: PodSpec, secretName: string): void {
  pod.serviceAccountName ||= 'default';
  for (const { file, ...mount } of CERTIFICATE_MOUNTS) {
    const items = ['crt', 'key'].map((type) => ({ key: `tls.${type}`, path: `${file}.${type}` }));
    pod.volumes = mergeByName(pod.volumes, [{ name: mount.name, secret: { secretName, items } }]);
    for (const container of pod.containers) {
      const mounts = (container.volumeMounts ??= []);
      const index = mounts.findIndex(
        ({ name, mountPath }) => name === mount.name || mountPath === mount.mountPath,
      );
      if (index < 0) mounts.push(mount);
      else if (mounts[index]?.name !== mount.name) mounts[index] = mount;
    }
  }
}

/** How a live Deployment stands to the one that is asked for. */
export function driftOf(desired: Deployment, live: Deployment, inputs: DeploymentInputs): Drift {
  if (!belongsTo(live, inputs.owner)) return 'stale';
  // A restore from backup drops the reference, and the Deployment would outlive its owner.
  if (desired.metadata.ownerReferences && !live.metadata.ownerReferences?.length) return 'stale';
  const hash = live.metadata.labels?.[SPEC_HASH_LABEL];
  if (hash === desired.metadata.labels?.[SPEC_HASH_LABEL]) return 'none';
  if (hash?.startsWith(OUR_HASH) || !live.spec) return 'stale';

  // Upstream's hash cannot be recomputed. If building on the live spec adds nothing, it is current.
  const rebuilt = deploymentFor({ name: live.metadata.name, spec: live.spec }, inputs);
  return diff({ ...live, spec: rebuilt.spec }, live).length === 0 ? 'inherited' : 'stale';
}

/** Whether a Deployment can only be brought up to date by deleting it: selectors are immutable. */
export function needsRecreating(desired: Deployment, live: Deployment): boolean {
  const selector = ({ spec }: Deployment) =>
    contentHash([spec?.selector.matchLabels ?? {}, spec?.selector.matchExpressions ?? []]);
  return selector(desired) !== selector(live);
}
