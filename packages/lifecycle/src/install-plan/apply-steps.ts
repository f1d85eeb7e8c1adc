import {
  CSV_FINALIZER,
  findCondition,
  isConditionTrue,
  kinds,
  MANAGED,
  type ClusterServiceVersion,
  type KubeObject,
  type PlanStep,
} from '@olm-ts/api';
import {
  createUnlessPresent,
  objectsOfKind,
  writeCrd,
  writeOwned,
  type Located,
  type Writer,
} from '@olm-ts/applier';
import { together } from '@olm-ts/controller-kit';
import { declaredOwnerOf, dependsOnOthers, isStepDone } from '@olm-ts/v0-rules';
import { crdCache, csvCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { createOlmObject } from '../runtime/create-olm-object.ts';

/** A step with its object. `step.status` is updated as it is applied. */
export interface Task extends Located {
  readonly step: PlanStep;
}

/** Whether the API server serves a CRD yet. Throws if it never will. */
export function isServed(context: Context, name: string): boolean {
  const conditions = context.cache(crdCache).get({ name })?.status?.conditions;
  const names = findCondition(conditions, 'NamesAccepted');
  if (names?.status === 'False') {
    throw new Error(
      `the names of CustomResourceDefinition ${name} clash with another's: ${names.message}`,
    );
  }
  return isConditionTrue(conditions, 'Established');
}

/** Runs all at once, and lets all finish before it reports the first failure. */
function runAll(tasks: readonly Task[], write: (task: Task) => Promise<string>): Promise<void> {
  return together(tasks.map(async (task) => (task.step.status = await write(task))));
}

const isOf = (type: { kind: string }) => (task: Task) => task.type?.kind === type.kind;
const isCrd = isOf(kinds.CustomResourceDefinition);
const isCsv = isOf(kinds.ClusterServiceVersion);

/**
 * Applies the steps that are not done. CRDs go first: one that is refused then leaves no CSV to
 * replace the running version. CSVs follow, because the rest need their UIDs.
 */
export async function applySteps(
  context: Context,
  writer: Writer,
  tasks: readonly Task[],
): Promise<void> {
  const { namespace, installer } = writer;
  const csvs = new Map(
    objectsOfKind(tasks, kinds.ClusterServiceVersion).map((csv) => [csv.metadata.name, csv]),
  );
  // A plan that somebody else wrote may add to a CSV that it does not hold.
  function ownerOf({ object, resolving }: Task): ClusterServiceVersion | undefined {
    const declared = declaredOwnerOf(object);
    const name = declared ?? resolving;
    const owner = csvs.get(name) ?? context.cache(csvCache).get({ namespace, name });
    if (owner || !declared) return owner;
    throw new Error(
      `the owner of ${object.kind} ${object.metadata.name}, CSV ${declared}, does not exist`,
    );
  }
  const create = <T extends KubeObject>(object: T) =>
    createOlmObject({ ...context, client: installer }, object);
  const due = tasks.filter(({ step }) => !isStepDone(step) && step.status !== 'WaitingForApi');

  await runAll(due.filter(isCrd), async (task) => {
    const [crd] = objectsOfKind([task], kinds.CustomResourceDefinition);
    const outcome = crd && (await writeCrd(writer, crd, ownerOf(task), task.resolving));
    return outcome === 'Present' ? outcome : 'WaitingForApi';
  });

  await runAll(tasks.filter(isCsv), async ({ object, step }) => {
    const csv = object as unknown as ClusterServiceVersion;
    const finalizers = context.settings.only ? undefined : [CSV_FINALIZER];
    const metadata = {
      ...csv.metadata,
      namespace,
      finalizers,
      labels: { ...csv.metadata.labels, ...MANAGED },
    };
    const written = await createUnlessPresent(
      writer,
      kinds.ClusterServiceVersion,
      { ...csv, metadata },
      create,
    );
    csvs.set(metadata.name, { ...csv, metadata: written.object.metadata });
    return isStepDone(step) ? step.status : written.outcome;
  });

  async function write(task: Task): Promise<string> {
    const { object, type, definedBy, step } = task;
    if (!type) return 'NotCreated';
    if (definedBy && !isServed(context, definedBy.metadata.name)) return step.status;
    // A resource of the operator's own kind is data, which must not go with the CSV.
    if (type.kind !== kinds.Subscription.kind)
      return writeOwned(writer, type, object, definedBy ? undefined : ownerOf(task));
    const placed = { ...object, metadata: { ...object.metadata, namespace } };
    return (await createUnlessPresent(writer, type, placed, create)).outcome;
  }
  const rest = due.filter((task) => !isCrd(task) && !isCsv(task));
  const isLate = (task: Task) => dependsOnOthers(task.object);
  await runAll(
    rest.filter((task) => !isLate(task)),
    write,
  );
  await runAll(rest.filter(isLate), write);
}
