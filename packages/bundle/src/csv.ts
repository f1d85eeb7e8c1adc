import { kinds, recordOf, typeMeta, type ClusterServiceVersion } from '@olm-ts/api';
import { clusterServiceVersionSchema, problemsIn } from '@olm-ts/api/csv-schema';
import { conform, noteOnce } from './conform.ts';
import { BundleError } from './errors.ts';
import { describeFinding, Findings, type Report } from './findings.ts';
import { portableMetadata } from './manifests.ts';

const CSV = kinds.ClusterServiceVersion;
const MAX_ANNOTATION_BYTES = 256 * 1024;

/** The CSV as the API server will accept it, or undefined after reporting why it will not. */
export function readCsv(document: unknown, report: Report): ClusterServiceVersion | undefined {
  const { apiVersion, metadata, spec } = recordOf(document);
  if (apiVersion !== CSV.apiVersion) {
    report(apiVersion ? 'warning' : 'error', `Set the CSV's apiVersion to ${CSV.apiVersion}.`);
  }
  const note = noteOnce(report);
  const portable = portableMetadata(metadata, note);
  const csv: unknown = {
    ...typeMeta(CSV),
    metadata: portable,
    spec: conform(clusterServiceVersionSchema.shape.spec, spec, 'spec', note),
  };

  const problems = problemsIn(clusterServiceVersionSchema, csv);
  const annotations = Object.entries(recordOf(portable.annotations)).flat();
  const texts = annotations.filter((each) => typeof each === 'string');
  if (Buffer.byteLength(texts.join('')) > MAX_ANNOTATION_BYTES) {
    problems.push("metadata.annotations: over Kubernetes' limit of 256 KiB");
  }
  for (const problem of problems)
    report('fatal', `The CSV is not valid at ${problem}. Correct it.`);
  return problems.length === 0 ? (csv as ClusterServiceVersion) : undefined;
}

/**
 * Makes a CSV as its author wrote it into one that the API server accepts, the way OLM v0's typed
 * decoding does. Its namespace, if it has one, is a placeholder.
 */
export function normalizeCsv(document: unknown): {
  csv: ClusterServiceVersion;
  warnings: string[];
} {
  const findings = new Findings();
  const csv = readCsv(document, findings.about());
  if (csv) return { csv, warnings: findings.of('error', 'warning').map(describeFinding) };
  throw new BundleError('INVALID_BUNDLE', findings.of('fatal').map(describeFinding).join(' '));
}
