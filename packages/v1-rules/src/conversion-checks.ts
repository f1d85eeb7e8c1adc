// When an operator may pass between the APIs. The controller and `olm-run convert` ask the same.
import {
  ANNOTATIONS,
  keyOf,
  type ClusterExtension,
  type ClusterServiceVersion,
  type InstallPlan,
} from '@olm-ts/api';
import { entriesOf } from '@olm-ts/resolver/v1';
import type { Admission } from '@olm-ts/tenancy';
import { isRunning, isStepDone, predecessorIn } from '@olm-ts/v0-rules';
import { CONVERT, DISCARD_EDITS, editedDeployments } from './hand-over.ts';
import type { ExtensionRecord } from './record.ts';
import { Setback } from './setback.ts';
import { selectedCatalogs, type ObservedCatalog, type Offer } from './target.ts';

/** The reason of an extension's `Ready` while the conversion that it asks for cannot begin. */
export const CONVERSION_REFUSED = 'ConversionRefused';

const refused = (message: string) => new Setback(CONVERSION_REFUSED, message);

/** The one namespace that a CSV serves, or '' for all. */
export function watchedBy({ metadata }: ClusterServiceVersion): string {
  const targets = metadata.annotations?.[ANNOTATIONS.targetNamespaces] ?? '';
  if (!targets.includes(',')) return targets;
  throw refused(
    `${metadata.name} serves the namespaces ${targets}, and a ClusterExtension serves one or all. Change its OperatorGroup first.`,
  );
}

/** Whether a plan is held or refused before its first write. It checks all claims again before that. */
export const isIdle = ({ status }: InstallPlan): boolean =>
  !!status?.message && !status.plan?.some(isStepDone);

/**
 * The one of a package's CSVs that is running, with no change under way.
 * @throws Setback
 */
export function csvToTakeOver(
  csvs: readonly ClusterServiceVersion[],
  plans: readonly InstallPlan[],
): ClusterServiceVersion {
  const [csv, another] = csvs;
  const wait = 'Convert it once it runs: "olm-run explain" says what it waits for.';
  if (!csv) throw refused(`No version is installed. ${wait}`);
  const { name, deletionTimestamp } = csv.metadata;
  const phase = deletionTimestamp ? 'being deleted' : (csv.status?.phase ?? 'Pending');
  if (another) throw refused(`${name} and ${another.metadata.name} are both installed. ${wait}`);
  if (phase !== 'Succeeded') throw refused(`ClusterServiceVersion ${name} is ${phase}. ${wait}`);
  const running = plans
    .filter((plan) => isRunning(plan) && !isIdle(plan))
    .find(({ spec, status }) =>
      spec.clusterServiceVersionNames.some(
        (each) => each === name || predecessorIn(status?.plan ?? [], each) === name,
      ),
    );
  if (running) throw refused(`InstallPlan ${keyOf(running.metadata)} is being applied. ${wait}`);
  return csv;
}

/**
 * The bundle of a running CSV, in the best of an extension's catalogs that has it.
 * @throws Setback
 */
export function offerOfCsv(
  extension: ClusterExtension,
  { metadata: { name } }: ClusterServiceVersion,
  all: readonly ObservedCatalog[],
): Offer {
  const packageName = extension.spec.source.catalog?.packageName ?? '';
  const catalogs = selectedCatalogs(extension, all).sort((a, b) => b.priority - a.priority);
  for (const catalog of catalogs) {
    const entry = entriesOf(catalog, packageName).find((each) => each.name === name);
    if (entry) return { from: catalog.from, entry };
  }
  const unread = catalogs.find(({ from }) => !from.catalog);
  if (unread?.from.problem)
    throw refused(`ClusterCatalog ${unread.name} cannot be read: ${unread.from.problem}`);
  if (unread || catalogs.length === 0) {
    const message = `Waiting for a ClusterCatalog that has ${name}.`;
    throw new Setback('CatalogUnavailable', message);
  }
  const names = catalogs.map((each) => each.name).join(', ');
  throw refused(
    `${name} is running, but ClusterCatalog ${names} does not list it. Upgrade to a listed version first, or use a catalog that has this one.`,
  );
}

/** @throws Setback if the pods of a `live` CSV would change, because someone has edited it. */
export function checkUnedited(
  { metadata }: ClusterExtension,
  live: ClusterServiceVersion,
  shipped: ClusterServiceVersion,
): void {
  const edited = editedDeployments(live, shipped);
  if (edited.length === 0 || metadata.annotations?.[DISCARD_EDITS] === 'true') return;
  throw refused(
    `Deployment ${edited.join(', ')} of ClusterServiceVersion ${live.metadata.name} differs from its bundle, so its pods would restart without those edits. ` +
      `To accept that, use --discard-edits, or annotate the extension with ${DISCARD_EDITS}=true.`,
  );
}

/** What the namespace of an extension's operator has of v0. */
interface Destination {
  /** What its OperatorGroup says to the CSV. */
  readonly admission: Admission;
  /** Those of the extension's package. */
  readonly csvs: readonly ClusterServiceVersion[];
}

/** @throws Setback unless the operator would run under that OperatorGroup as it does now. */
export function checkHandBack(
  { spec, status }: ClusterExtension,
  { current, previous }: ExtensionRecord,
  { admission, csvs: [rival] }: Destination,
): void {
  if (previous.length > 0 || status?.install?.bundle.name !== current.name)
    throw refused(`${current.name} is still being installed. Convert it once it runs.`);
  if (rival)
    throw refused(`ClusterServiceVersion ${keyOf(rival.metadata)} is in the way. Delete it first.`);
  if (!admission.ok) throw refused(`${admission.message}. ${admission.remedy}`);
  const group = `OperatorGroup ${keyOf(admission.group.metadata)}`;
  const [now = '', then] = [
    current.config.watchNamespace,
    admission.annotations[ANNOTATIONS.targetNamespaces],
  ];
  if (now !== then) {
    const [before, after] = [now, then].map((targets) => targets || 'all namespaces');
    throw refused(
      `The operator serves ${before}, but ${group} serves ${after}. Make the two agree first.`,
    );
  }
  const account = spec.serviceAccount?.name;
  if (account && admission.group.spec?.serviceAccountName !== account)
    throw refused(
      `ServiceAccount ${account} limits what the extension installs, but not what ${group} does. Set the group's spec.serviceAccountName to it first.`,
    );
}

/** For an extension that has given its operator away, and was applied again. */
export function handedOver({ metadata }: ClusterExtension): Setback {
  const message = `This extension installs nothing, because it has the annotation ${CONVERT}=to-v0. Delete it with "kubectl delete clusterextension ${metadata.name}", or remove the annotation.`;
  return new Setback('HandedOver', message, { progress: 'Blocked' });
}
