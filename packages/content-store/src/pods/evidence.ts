// How OLM knows its own pods and content in a namespace that others may write to.
import type { Container, KubeObject, ObjectName, Pod } from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';

/** On a source's owner: the seals of the pods that OLM created for it. */
export const POD_SEALS_ANNOTATION = 'olm.catalog-pods';

/** Whoever may write in OLM's own namespace can do all that OLM can, so nothing there needs proof. */
export function isOlmsOwn(
  { namespace }: Pick<ObjectName, 'namespace'>,
  olm: { namespace: string },
) {
  return namespace === olm.namespace;
}

/** The API server chooses a pod's UID. Of what it runs, only these parts can change afterwards. */
export function sealOf({ metadata, spec }: Pod): string {
  const containers = [spec?.initContainers, spec?.containers, spec?.ephemeralContainers];
  return contentHash([metadata.uid, containers.flat().map((each) => each?.image)]);
}

export function isSealedBy({ metadata }: KubeObject, pod: Pod): boolean {
  return metadata.annotations?.[POD_SEALS_ANNOTATION]?.split(',').includes(sealOf(pod)) ?? false;
}

/** The checksum with which the last container of an unpack pod ended. */
export function reportedChecksumOf({ status }: Pod): string | undefined {
  const end = status?.containerStatuses?.find(({ name }) => name === 'extract')?.state?.terminated;
  return end?.exitCode === 0 ? end.message : undefined;
}

/** All that decides what the containers of an unpack pod read, run and report. */
function unpackWorkOf({ spec }: Pod) {
  const shared = ['runtime', 'content'];
  const work = (containers: readonly Container[] = []) =>
    containers
      .filter(({ name, volumeMounts = [] }) => {
        return name === 'extract' || volumeMounts.some((mount) => shared.includes(mount.name));
      })
      .map(({ resources, securityContext, terminationMessagePath, ...rest }) => ({
        ...rest,
        terminationMessagePath: terminationMessagePath ?? '/dev/termination-log',
      }));
  const containers = [work(spec?.initContainers), work(spec?.containers)];
  const mounted = containers.flat().flatMap(({ volumeMounts = [] }) => volumeMounts);
  // The token is mounted where no program is looked for, and has no part in the checksum.
  const volumes = spec?.volumes?.filter(
    ({ name }) => name !== 'token' && mounted.some((mount) => mount.name === name),
  );
  const sharesProcesses = Boolean(spec?.shareProcessNamespace);
  return { containers, volumes, sharesProcesses, debuggers: spec?.ephemeralContainers };
}

/** Whether a pod, never edited, does the work of `asked`. Containers with no part in it may differ. */
export function unpacksLike(pod: Pod, asked: Pod): boolean {
  const isEdited = (pod.metadata.generation ?? 1) > 1;
  return !isEdited && contentHash(unpackWorkOf(pod)) === contentHash(unpackWorkOf(asked));
}
