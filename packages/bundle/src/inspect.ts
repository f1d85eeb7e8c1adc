import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ClusterServiceVersion } from '@olm-ts/api';
import { reportOnCsv } from './checks/csv.ts';
import { checkAnnotations, checkDependencies } from './checks/metadata.ts';
import { checkCrds, checkObjects, checkServedApis } from './checks/objects.ts';
import { readCsv } from './csv.ts';
import { describeFinding, Findings } from './findings.ts';
import { isCsvDocument, manifestDocuments, readManifests, type Sourced } from './manifests.ts';
import { readMetadata } from './metadata.ts';
import { renderProperties } from './properties.ts';
import type { BundleSource } from './source.ts';

function chooseCsv(
  documents: readonly Sourced[],
  findings: Findings,
): Sourced<ClusterServiceVersion> | undefined {
  const [first, ...others] = documents.filter(isCsvDocument);
  for (const { report } of others) {
    report('error', 'Only the first ClusterServiceVersion counts. Remove this one.');
  }
  if (!first) {
    // If a file could not be read, the CSV is most likely in it.
    if (findings.of('fatal').length > 0) return undefined;
    findings.about('manifests')('fatal', 'manifests/ has no ClusterServiceVersion. Add one.');
    return undefined;
  }
  const object = readCsv(first.object, first.report);
  return object && { object, report: first.report };
}

/** Makes a bundle of its files, and finds all that is wrong with it in one pass. */
export async function inspect(source: BundleSource, signal?: AbortSignal) {
  const findings = new Findings();
  const documents: Sourced[] = [];
  for (const document of manifestDocuments(source.files, findings)) {
    documents.push(document);
    await nextTurn();
    signal?.throwIfAborted();
  }
  const allRead = findings.of('fatal').length === 0;
  const csv = chooseCsv(documents, findings);
  const objects = readManifests(documents.filter((document) => !isCsvDocument(document)));
  const metadata = readMetadata(source.files, findings);
  const annotations = metadata.annotations?.value ?? {};
  const packageName = annotations['package.v1'] ?? '';

  checkAnnotations(metadata, findings);
  checkDependencies(metadata, findings);
  if (csv) {
    reportOnCsv(csv, packageName);
    checkObjects(csv, objects);
    if (allRead) checkCrds(csv, objects);
  }
  if (!csv || findings.of('fatal').length > 0)
    return { bundle: undefined, csv, metadata, findings };

  const manifests = objects.map(({ object }) => object);
  const content = { package: packageName, csv: csv.object, manifests };
  const properties = renderProperties({
    ...content,
    declared: metadata.properties?.value,
    dependencies: metadata.dependencies?.value,
  });
  checkServedApis(csv, objects, properties);
  const defaultChannel = annotations['channel.default.v1']?.trim();
  const channels = (annotations['channels.v1'] ?? '').split(',').map((name) => name.trim());
  const bundle = {
    ...content,
    channels: [...new Set(channels)].filter(Boolean),
    ...(defaultChannel && { defaultChannel }),
    ...(source.image && { image: source.image, digest: source.digest }),
    properties,
    warnings: findings.of('error', 'warning').map(describeFinding),
  };
  return { bundle, csv, metadata, findings };
}
