// What the applier is given for a plan: its steps as plain objects, each with its CSV as the owner.
import {
  CSV_FINALIZER,
  kinds,
  MANAGED,
  type ClusterServiceVersion,
  type InstallPlan,
  type Manifest,
  type PlanStep,
} from '@olm-ts/api';
import { SUPPORTED_KINDS } from '@olm-ts/bundle';
import { bundleObjects, csvOwner, isKind, isOptional, type BundleContent } from '@olm-ts/installer';
import { admit, type Refused, type TenancyView } from '@olm-ts/tenancy';
import { isStepDone } from './plan-state.ts';
import { originOf, type PlanNamespaces } from './provenance.ts';
import { InvalidStepError, kindOfStep, type StepObject } from './steps.ts';

const CSV = kinds.ClusterServiceVersion;
const CRD = kinds.CustomResourceDefinition;
/** Others go on to edit these, so a plan leaves one that exists untouched. */
const isCreateOnly = ({ kind }: Manifest) => kind === CSV.kind || kind === kinds.Subscription.kind;

/** A CSV as the owner of the objects that come with it. */
export function ownerOfCsv(csv: ClusterServiceVersion) {
  return { ...csvOwner(csv), csv, replaces: csv.spec.replaces };
}

/** What a plan for these bundles would write. */
export function objectSetOfBundles(bundles: readonly BundleContent[], namespace: string) {
  const objects = bundles.flatMap((bundle) => {
    const all = bundleObjects(bundle, { namespace });
    const owner = ownerOfCsv(all[0] as Manifest & ClusterServiceVersion);
    return all.map((object) => ({
      object,
      owner,
      optional: isOptional(object, bundle.properties),
      createOnly: isCreateOnly(object),
    }));
  });
  return { namespace, objects, owners: [...new Set(objects.map(({ owner }) => owner))] };
}

interface PlanSetting extends PlanNamespaces {
  /** The CSVs that the namespace has. */
  readonly csvs: readonly ClusterServiceVersion[];
  readonly tenancy: TenancyView;
  readonly holdsFinalizers: boolean;
}

/** What a plan writes, and the `refusals` of the CSVs that their OperatorGroup does not admit. */
export function objectSetOfSteps(loaded: readonly StepObject[], setting: PlanSetting) {
  const { namespace, tenancy, holdsFinalizers } = setting;
  const refusals: Refused[] = [];
  const csvs: ClusterServiceVersion[] = [];

  function place(object: Manifest): Manifest {
    const metadata = { ...object.metadata, namespace };
    if (!isKind(object, CSV)) return isCreateOnly(object) ? { ...object, metadata } : object;
    const admission = admit({ ...object, metadata }, namespace, tenancy);
    if (!admission.ok)
      refusals.push({ ...admission, message: `${metadata.name}: ${admission.message}` });
    const marks = {
      // To have its group's annotations from the start saves a write and a second rollout.
      annotations: admission.annotations,
      labels: { ...metadata.labels, ...MANAGED },
      finalizers: holdsFinalizers ? [CSV_FINALIZER] : undefined,
    };
    const csv = { ...object, metadata: { ...metadata, ...marks } };
    csvs.push(csv);
    return csv;
  }

  const placed = loaded.map(({ step, object }) => ({ step, object: place(object) }));
  // A plan that somebody else wrote may add to a CSV that it does not hold.
  const owners = new Map(
    [...setting.csvs, ...csvs].map((csv) => [
      csv.metadata.name,
      { ...ownerOfCsv(csv), isAddedTo: !csvs.includes(csv) },
    ]),
  );
  const objects = placed.map(({ step, object }) => {
    const declared = object.metadata.ownerReferences?.find(({ kind }) => kind === CSV.kind);
    const owner = owners.get(declared?.name ?? step.resolving);
    const hasOrigin = object.kind === CRD.kind && owner?.name === step.resolving;
    return {
      step,
      object,
      owner,
      optional: step.optional,
      createOnly: isCreateOnly(object),
      done: isStepWritten(step),
      origin: hasOrigin ? originOf(step.resolving, loaded, setting) : undefined,
    };
  });
  return { namespace, objects, owners: csvs.map(ownerOfCsv), refusals };
}

/** What `objectSetOfSteps` gives. */
export type PlanObjects = ReturnType<typeof objectSetOfSteps>;

/** Marks the first step of a kind that OLM does not install, and throws. */
export function refuseUnsupported(loaded: readonly StepObject[]): void {
  const unsupported = loaded.find(
    ({ object }) => !SUPPORTED_KINDS.has(object.kind) && !isCreateOnly(object),
  );
  if (!unsupported) return;
  unsupported.step.status = 'UnsupportedResource';
  throw new InvalidStepError(unsupported.step, 'is of a kind that OLM does not install');
}

/** Whether a step is done, or only waits for its new CRD to be served. */
export const isStepWritten = (step: PlanStep) =>
  isStepDone(step) || step.status === 'WaitingForApi';

/** The status of a step whose object the applier has dealt with. */
export function stepStatusAfter({ kind }: Manifest, outcome: string): string {
  if (outcome === 'created') return kind === CRD.kind ? 'WaitingForApi' : 'Created';
  return outcome === 'skipped' ? 'NotCreated' : 'Present';
}

/** A pod reads these when it starts, and does not notice that they changed a moment later. */
const READ_BY_PODS = [kinds.ConfigMap.kind, kinds.Secret.kind, 'PriorityClass'];

/** Whether a plan has yet to write something that the pods of one of its CSVs may read. */
export function owesPodInputs({ status }: InstallPlan, csvName: string): boolean {
  return (status?.plan ?? []).some(
    (step) =>
      step.resolving === csvName && READ_BY_PODS.includes(kindOfStep(step)) && !isStepDone(step),
  );
}
