import {
  apiVersionOf,
  getOrCreate,
  gvkOf,
  keyOf,
  kinds,
  parseJson,
  recordOf,
  type KubeObject,
  type Manifest,
  type PlanStep,
  type Property,
} from '@olm-ts/api';
import {
  isOptional,
  bundleObjects,
  identityOf,
  isKind,
  splitBundleObjects,
  type BundleContent,
  type Placement,
} from '@olm-ts/installer';
import { contentHash } from '@olm-ts/naming';

interface Name {
  readonly name: string;
  readonly namespace: string;
}

export interface StoredContent {
  readonly bundle: BundleContent;
  /** The first chunk of the stored bundle. */
  readonly stored: Name;
  readonly catalog: Name;
}

/** The step kind of a Secret, so that its content is never mistaken for a pull secret to copy. */
const BUNDLE_SECRET = 'BundleSecret';

export function stepFor(
  object: KubeObject,
  resolving: string,
  catalog: Name,
  manifest = JSON.stringify(object),
): PlanStep {
  const resource = {
    ...gvkOf(object),
    ...(isKind(object, kinds.Secret) && { kind: BUNDLE_SECRET }),
    name: object.metadata.name,
    sourceName: catalog.name,
    sourceNamespace: catalog.namespace,
    manifest,
  };
  return { resolving, resource, status: 'Unknown' };
}

/** Chunks are immutable, but whoever may write ConfigMaps can put others under their names. */
function checksumOf({ csv, manifests }: BundleContent): string {
  return contentHash(JSON.stringify([csv, manifests]));
}

/** The steps for one bundle. Its own objects are referred to, so that a plan is small at any size. */
export function bundleSteps(
  { bundle, stored, catalog }: StoredContent,
  placement: Placement,
): PlanStep[] {
  const { csv, manifests, generated } = splitBundleObjects(bundle, placement);
  const { properties = bundle.properties } = placement;
  const resolving = csv.metadata.name;
  const reference = {
    kind: 'ConfigMap',
    name: stored.name,
    namespace: stored.namespace,
    catalogSourceName: catalog.name,
    catalogSourceNamespace: catalog.namespace,
    replaces: csv.spec.replaces ?? '',
  };
  const withProperties = {
    ...reference,
    properties: JSON.stringify({ properties }),
    checksum: checksumOf(bundle),
  };
  return [
    stepFor(csv, resolving, catalog, JSON.stringify(withProperties)),
    ...manifests.map((object) => ({
      ...stepFor(object, resolving, catalog, JSON.stringify(reference)),
      ...(isOptional(object, properties) && { optional: true }),
    })),
    ...generated.map((object) => stepFor(object, resolving, catalog)),
  ];
}

/** A step whose object cannot be found or trusted. */
export class InvalidStepError extends Error {
  override readonly name = 'InvalidStepError';
  readonly code = 'INVALID_STEP';

  constructor({ resource }: PlanStep, cause: string) {
    super(
      `The step for ${resource.kind} ${resource.name} ${cause}. Delete the plan to get a new one.`,
    );
  }
}

const jsonObject = (text: string | undefined) => recordOf(parseJson(text ?? ''));

/** The stored bundle that holds a step's object, unless the step holds the object itself. */
export function storedBundleOf({ resource }: PlanStep): Name | undefined {
  const { name, namespace, catalogSourceName } = jsonObject(resource.manifest);
  const refers = typeof name === 'string' && typeof namespace === 'string' && catalogSourceName;
  return refers ? { name, namespace } : undefined;
}

/** The CSV that a plan's CSV `name` replaces, as far as its steps say. */
export function predecessorIn(steps: readonly PlanStep[], name: string): unknown {
  const manifest = jsonObject(csvStepOf(steps, name)?.resource.manifest);
  return manifest.replaces ?? recordOf(manifest.spec).replaces;
}

/** The catalog's properties of a plan's CSV `name`, as JSON. A CSV that the step itself holds has none. */
export function propertiesIn(steps: readonly PlanStep[], name: string): string {
  const step = csvStepOf(steps, name);
  const { properties } = jsonObject(step && storedBundleOf(step) && step.resource.manifest);
  return typeof properties === 'string' ? properties : '';
}

/** Whether a plan says which content a step's stored bundle must have. */
export function hasChecksum(steps: readonly PlanStep[], { resolving }: PlanStep): boolean {
  return Boolean(jsonObject(csvStepOf(steps, resolving)?.resource.manifest).checksum);
}

function csvStepOf(steps: readonly PlanStep[], name: string): PlanStep | undefined {
  return steps.find(
    ({ resolving, resource }) =>
      resolving === name && resource.kind === kinds.ClusterServiceVersion.kind,
  );
}

/** OLM v0 knows Kubernetes' own kinds by name, so a step may give one of them a bare version. */
function withGroup(apiVersion: string, kind: string): string {
  const known = Object.values(kinds).find((type) => type.kind === kind);
  return known && !apiVersion.includes('/')
    ? apiVersionOf({ group: known.group, version: apiVersion })
    : apiVersion;
}

/** The kind of a step's object. */
export function kindOfStep({ resource }: PlanStep): string {
  return resource.kind === BUNDLE_SECRET ? kinds.Secret.kind : resource.kind;
}

/** A step with the object that it writes. */
export interface StepObject {
  readonly step: PlanStep;
  readonly object: Manifest;
  /** The stored bundle that the step names, unless it holds the object itself. */
  readonly source?: Name & { readonly package: string; readonly csvName: string };
}

function inlineObject(step: PlanStep): Manifest {
  const { group, version, manifest } = step.resource;
  const kind = kindOfStep(step);
  const inline = jsonObject(manifest) as Partial<Manifest>;
  if (!inline.metadata?.name) throw new InvalidStepError(step, 'holds no JSON object with a name');
  const apiVersion = withGroup(inline.apiVersion ?? apiVersionOf({ group, version }), kind);
  return { ...inline, apiVersion, kind, metadata: inline.metadata };
}

/** Finds the object of each step. `read` is asked once for each stored bundle that they name. */
export async function loadSteps(
  steps: readonly PlanStep[],
  namespace: string,
  read: (stored: Name, step: PlanStep) => Promise<BundleContent | undefined>,
): Promise<StepObject[]> {
  const bundles = new Map<string, BundleContent>();
  const byCsv = new Map<string, Map<string, Manifest>>();

  function objectsOf(bundle: BundleContent, step: PlanStep) {
    const reference = jsonObject(csvStepOf(steps, step.resolving)?.resource.manifest);
    const { replaces, properties: json, checksum } = reference as Partial<Record<string, string>>;
    // A plan of OLM v0's has no checksum.
    if (checksum && checksum !== checksumOf(bundle))
      throw new InvalidStepError(
        step,
        'refers to content that has changed since the plan was made',
      );
    const { properties } = jsonObject(json) as { properties?: Property[] };
    const objects = bundleObjects(bundle, { namespace, replaces, properties });
    return new Map(objects.map((object) => [identityOf(object), object]));
  }

  async function load(step: PlanStep): Promise<StepObject> {
    const stored = storedBundleOf(step);
    if (!stored) return { step, object: inlineObject(step) };
    const bundle = bundles.get(keyOf(stored)) ?? (await read(stored, step));
    if (!bundle)
      throw new InvalidStepError(step, `refers to ConfigMap ${keyOf(stored)}, which is gone`);
    bundles.set(keyOf(stored), bundle);
    const objects = getOrCreate(byCsv, step.resolving, () => objectsOf(bundle, step));
    const object = objects.get(`${kindOfStep(step)}/${step.resource.name}`);
    if (!object) throw new InvalidStepError(step, 'names an object that its bundle lacks');
    const source = { ...stored, package: bundle.package, csvName: bundle.csv.metadata.name };
    return { step, object, source };
  }

  const loaded = [];
  for (const step of steps) loaded.push(await load(step));
  return loaded;
}
