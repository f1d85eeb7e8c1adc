import { kinds, v1Kinds, type ClusterExtension } from '@olm-ts/api';
import { compareUpgrade, type OperatorChange } from '@olm-ts/applier/upgrade';
import type { Bundle } from '@olm-ts/bundle';
import { loadCatalog, type Catalog } from '@olm-ts/catalog';
import { parseBundle, readChunks } from '@olm-ts/content-store/chunks';
import type { PullOptions } from '@olm-ts/oci';
import * as rules from '@olm-ts/v1-rules';
import type { ClusterTask } from '../cluster/cluster-task.ts';
import { readRecord } from '../cluster/extensions.ts';
import { RunError } from '../errors.ts';
import { readEntry } from '../install/dependencies.ts';

/** The bundle that the controller keeps for an extension. Its CSV is placed in the namespace. */
export async function readInstalledBundle(
  { client, signal }: ClusterTask,
  { metadata }: ClusterExtension,
  { namespace, current }: rules.ExtensionRecord,
) {
  const first = await client.get(kinds.ConfigMap, current.stored, { signal });
  if (!first)
    throw new RunError(
      'NOT_INSTALLED',
      `The stored bundle of ClusterExtension ${metadata.name} has gone. The controller fetches it again when it next starts.`,
    );
  const { csv, manifests } = parseBundle(await readChunks(client, first, signal));
  return { csv: { ...csv, metadata: { ...csv.metadata, namespace } }, manifests };
}

/** The bundle that an extension moves to next. If its `version` admits none, the one beyond that. */
async function nextBundle(
  task: ClusterTask,
  extension: ClusterExtension,
  record: rules.ExtensionRecord,
  pull: PullOptions,
): Promise<Bundle> {
  const { client, signal } = task;
  const { metadata, spec, status } = extension;
  const all = await client.list(v1Kinds.ClusterCatalog, { signal });
  const opened: (rules.ObservedCatalog & { catalog: Catalog })[] = [];
  try {
    for (const { name, from } of rules.selectedCatalogs(
      extension,
      all.map((source) => ({ source })),
    )) {
      const { source } = from;
      task.step(`Reading catalog ${name}`);
      const image =
        source.status?.resolvedSource?.image?.ref ?? source.spec.source.image?.ref ?? '';
      opened.push({ source, catalog: await loadCatalog(image, { ...pull, ignoresHeads: true }) });
    }
    const catalog = { packageName: record.package, ...spec.source.catalog, version: undefined };
    const unpinned = { ...extension, spec: { ...spec, source: { ...spec.source, catalog } } };
    for (const request of [extension, unpinned]) {
      const target = rules.chooseTargetPast(status?.failedVersions ?? [], request, record, opened);
      if (target.kind === 'offer' && !rules.isReleaseOf(record.current, target.entry))
        return await readEntry(target.entry, target.from.catalog as Catalog, pull);
    }
    throw new RunError(
      'NO_WAITING_PLAN',
      `No upgrade follows ${record.current.name} for ClusterExtension ${metadata.name}. To compare it with another bundle, name that bundle.`,
    );
  } finally {
    await Promise.all(opened.map(({ catalog }) => catalog.close()));
  }
}

/** What a bundle would change for an extension. By default that is its next upgrade. */
export async function diffExtension(
  task: ClusterTask,
  extension: ClusterExtension,
  { bundle, pull }: { bundle?: Bundle; pull?: PullOptions | undefined },
): Promise<OperatorChange> {
  const record = await readRecord(task, extension);
  const before = await readInstalledBundle(task, extension, record);
  const after =
    bundle ?? (await nextBundle(task, extension, record, { ...pull, signal: task.signal }));
  const { crdEdits, widerPowers, ...change } = await compareUpgrade(
    task,
    ...rules.comparisonOf(record, before, after),
  );
  return change;
}
