import {
  findCondition,
  kinds,
  ownedApiServicesOf,
  V1_LABELS,
  type ClusterExtension,
  type KubeObject,
} from '@olm-ts/api';
import {
  advanceCrds,
  applyObjects,
  ComponentMemory,
  installComponents,
  repairComponents,
  type ComponentWriter,
} from '@olm-ts/applier';
import {
  healthOf,
  isKind,
  isSharedObject,
  planComponents,
  serversOf,
  type ClusterView,
  type Workload,
} from '@olm-ts/installer';
import { crdStateOf, isServed } from '@olm-ts/installer/crd';
import { satisfies } from '@olm-ts/kube';
import { crdCache } from '@olm-ts/lifecycle/shared';
import { contentHash } from '@olm-ts/naming';
import * as rules from '@olm-ts/v1-rules';
import { inCluster, saveRecord, writerFor, type ExtensionContext } from './context.ts';
import { requireNamespaces } from './release.ts';
import { pruneEarlier, withdrawIfHomeless } from './removal.ts';

const CRD = kinds.CustomResourceDefinition;
const DISCOVERY_LAG_MS = 1000;
/** No watch tells when an aggregated API that answers comes to list its kinds. */
const API_SERVICE_POLL_MS = 5000;
/** Timers cannot reach as far as a certificate's expiry. */
const LONGEST_WAIT_MS = 24 * 3_600_000;
const NEEDS_WRITING = ['api-missing', 'uncertified', 'missing', 'stale'];

/** What this process knows of a release, so that a settled one costs no request and holds no bundle. */
export interface Known extends Pick<rules.RenderedExtension, 'install' | 'refs'> {
  readonly key: string;
  /** By object, how the caches showed it when it was last found to be as it is asked for. */
  readonly seen: Map<string, string | undefined>;
  readonly skipped: Set<string>;
  readonly memory: ComponentMemory;
}

/** One extension, as a pass has it. `fresh` is a release that this pass has just recorded. */
interface Subject {
  readonly extension: ClusterExtension;
  readonly record: rules.ExtensionRecord;
  readonly fresh?: rules.RenderedExtension | undefined;
}

async function render(context: ExtensionContext, { extension, record }: Subject) {
  const { bundle, stored } = await context.content.read(extension, record);
  const { current, previous } = record;
  if (stored.name !== current.stored.name) {
    const moved = { ...record, current: { ...current, stored } };
    await saveRecord(context, extension.metadata.name, moved);
  }
  return rules.renderExtension(extension, bundle, { ...current, previous });
}

/** Whether it is enough that an object exists: a CRD follows its own rules, and sharers would fight. */
function onlyHasToExist({ extension, record, fresh }: Subject, live: KubeObject | undefined) {
  if (fresh || !live) return false;
  const { name } = record.current;
  if (!isKind(live, CRD))
    return isSharedObject(live) && extension.status?.install?.bundle.name === name;
  const isOurs = live.metadata.labels?.[V1_LABELS.ownerName] === extension.metadata.name;
  return isOurs && crdStateOf(live).definedBy?.name === name;
}

/** Writes the manifests, accounts and RBAC that have changed since they were last looked at. */
async function writeObjects(
  context: ExtensionContext,
  subject: Subject,
  known: Known,
  rendered: rules.RenderedExtension | undefined,
): Promise<void> {
  const { objects } = context;
  const { refs, seen, skipped, memory } = known;
  await objects.watch(refs);
  function stateOf(ref: rules.ObjectRef): string | undefined {
    if (skipped.has(rules.idOf(ref)) && objects.isDefined(ref)) return 'served now';
    const { uid, resourceVersion } = objects.get(ref)?.metadata ?? {};
    return ref.kind === CRD.kind ? uid : resourceVersion;
  }
  const due = new Map(
    refs
      .map((ref) => [rules.idOf(ref), { ref, state: stateOf(ref) }] as const)
      .filter(([id, { state }]) => !seen.has(id) || seen.get(id) !== state),
  );
  for (const [id, { ref, state }] of due) {
    if (onlyHasToExist(subject, objects.get(ref)) && due.delete(id)) seen.set(id, state);
  }
  const isRepair = [...due.keys()].every((id) => seen.has(id));
  if (due.size === 0 || (isRepair && memory.repairsPausedUntil(new Date()))) return;

  const { extension, record, fresh } = subject;
  // A first install expects no object, and anything later expects them all.
  const readsFirst = !fresh || record.previous.length > 0;
  const writer = { ...writerFor(context, extension, record.previous), readsFirst };
  let hasWritten = false;
  for (const set of (rendered ?? (await render(context, subject))).sets) {
    const planned = set.objects.map((each) => ({ ...each, done: !due.has(rules.idOf(each.ref)) }));
    await applyObjects(writer, { ...set, objects: planned }, ({ ref }, outcome) => {
      const id = rules.idOf(ref);
      const isWritten = outcome === 'created' || outcome === 'updated';
      hasWritten ||= isWritten;
      if (outcome === 'skipped') skipped.add(id);
      else skipped.delete(id);
      seen.set(
        id,
        isWritten ? stateOf(ref) : outcome === 'skipped' ? undefined : due.get(id)?.state,
      );
    });
  }
  if (isRepair && hasWritten) memory.noteRepair(new Date());
}

/** Brings the Deployments, Services, certificates and webhooks to what is asked for. */
async function writeComponents(writer: ComponentWriter, view: ClusterView, { seen }: Known) {
  const { install, memory } = writer;
  const { namespace } = install.owner;
  const now = new Date();
  const renewals = () =>
    serversOf(install.csv).flatMap(
      ({ secretName: name }) => view.certificate({ name, namespace })?.rotateAt ?? [],
    );
  const generationOf = ({ live }: Workload) => `${live?.metadata.uid} ${live?.metadata.generation}`;
  const isEdited = (workload: Workload) =>
    workload.live &&
    seen.get(workload.desired.metadata.name) !== generationOf(workload) &&
    !satisfies(workload.desired, workload.live);

  let components = planComponents(install, view);
  const isIncomplete =
    NEEDS_WRITING.includes(healthOf(install, components, view).state) ||
    renewals().some((time) => time <= now);
  if (isIncomplete || (components.workloads.some(isEdited) && !memory.repairsPausedUntil(now))) {
    if (!isIncomplete) memory.noteRepair(now);
    await installComponents(writer, view);
    components = planComponents(install, view);
    for (const each of components.workloads)
      seen.set(each.desired.metadata.name, generationOf(each));
  } else await repairComponents(writer, components);
  return { components, renewals: renewals() };
}

/**
 * Writes what the record's current release lacks, and removes what earlier ones left once it runs.
 * `upkeep` is undefined while something has to wait for a CRD to be served.
 */
export async function keepUp(
  context: ExtensionContext,
  subject: Subject,
  knowledge: Map<string, Known>,
): Promise<{ upkeep?: rules.Upkeep; waits: number[] }> {
  const { extension, record } = subject;
  const { name, uid } = extension.metadata;
  const { current, previous } = record;
  await withdrawIfHomeless(context, extension, record);
  requireNamespaces(context, [record.namespace, current.config.watchNamespace]);

  const key = contentHash([uid, current.name, current.image, current.config, current.since]);
  let known = knowledge.get(name);
  let rendered = subject.fresh;
  if (rendered || known?.key !== key) {
    const { install, refs } = (rendered ??= await render(context, subject));
    const memory = new ComponentMemory();
    known = { key, install, refs, seen: new Map(), skipped: new Set(), memory };
    knowledge.set(name, known);
  }
  await writeObjects(context, subject, known, rendered);

  const { refs, seen, memory } = known;
  const predecessors = previous.length > 0 ? known.install.predecessors : [];
  const install = await inCluster(context, { ...known.install, predecessors });
  const view = await context.reader.viewFor(install.csv);
  const { installer: client } = writerFor(context, extension, previous);
  const writer = { client, install, memory, signal: context.signal };
  const { components, renewals } = await writeComponents(writer, view, known);

  const crds = context.cache(crdCache);
  const isWhole = refs.every(
    (ref) => seen.has(rules.idOf(ref)) && (ref.kind !== CRD.kind || isServed(crds.get(ref))),
  );
  if (!isWhole) return { waits: [DISCOVERY_LAG_MS] };
  const waitedMs = Date.now() - Date.parse(current.since);
  // Until the status names this release, the CRD rules count the one before it as running.
  const isReported = extension.status?.install?.bundle.name === current.name;
  const crdWait =
    isReported && (await advanceCrds(context, writer, { view, components, waitedMs }));
  const health = healthOf(install, components, view);
  const mustRecordRun = previous.length > 0 || rules.progressDeadline(extension, record);
  if (health.state === 'healthy' && mustRecordRun) await pruneEarlier(context, extension, refs);

  const { skipped: skippedIds } = known;
  const skipped = refs.filter((ref) => skippedIds.has(rules.idOf(ref)));
  const times = [...renewals, memory.repairsPausedUntil(new Date()) ?? []].flat();
  const waits = [
    crdWait || [],
    ownedApiServicesOf(install.csv).every((api) => view.serves(api)) ? [] : API_SERVICE_POLL_MS,
    skipped.some(context.objects.isDefined) ? DISCOVERY_LAG_MS : [],
    times.map((time) => Math.min(time.getTime() - Date.now(), LONGEST_WAIT_MS)),
  ];
  const podRefusal = components.workloads
    .map(({ live }) => findCondition(live?.status?.conditions, 'ReplicaFailure'))
    .find((each) => each?.status === 'True')?.message;
  return { upkeep: { health, podRefusal, skipped }, waits: waits.flat() };
}
