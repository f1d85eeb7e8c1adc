import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { recordOf, textOf, type ClusterServiceVersion, type Property } from '@olm-ts/api';
import type { PullOptions } from '@olm-ts/oci';
import type { Bundle } from '../bundle.ts';
import { admissionFaults } from '../checks/admission.ts';
import { exampleApis, ownedApis } from '../checks/examples.ts';
import { checkConstraint, checkRange, constraintsIn } from '../checks/metadata.ts';
import { Findings, type Finding, type Report } from '../findings.ts';
import { inspect } from '../inspect.ts';
import type { Sourced } from '../manifests.ts';
import { PROPERTIES_ANNOTATION } from '../properties.ts';
import { assertBundleLayout, loadSource } from '../source.ts';

export { describeFinding, type Finding } from '../findings.ts';

interface Validation {
  /** Present if it can be read, which most errors do not prevent. */
  readonly bundle?: Bundle;
  readonly errors: readonly Finding[];
  readonly warnings: readonly Finding[];
}

/** Lists all that is wrong with a bundle. It throws only if the source holds no bundle to check. */
export async function validateBundle(
  source: string,
  options: PullOptions = {},
): Promise<Validation> {
  const loaded = await loadSource(source, options);
  assertBundleLayout(loaded);
  const { bundle, csv, metadata, findings } = await inspect(loaded, options.signal);
  if (csv) adviseOnCsv(csv);
  for (const fault of bundle ? admissionFaults(bundle.csv, bundle.manifests) : []) {
    findings.about()('error', fault);
  }
  const { dependencies, properties } = metadata;
  await checkCelRules(dependencies?.value ?? [], findings.about(dependencies?.file));
  await checkProperties(properties?.value ?? [], findings.about(properties?.file));
  await checkSizeForV0(loaded.files, findings.about('manifests'));
  return {
    ...(bundle && { bundle }),
    errors: findings.of('fatal', 'error'),
    warnings: findings.of('warning'),
  };
}

const CONFIG_MAP_BYTES = 2 ** 20;

/** What makes a bundle better to publish, but is not worth a word at each install. */
function adviseOnCsv({ object: csv, report }: Sourced<ClusterServiceVersion>): void {
  const examples = exampleApis(csv);
  if (examples?.size === 0) report('warning', 'Add examples in the alm-examples annotation.');
  else if (examples) {
    for (const api of ownedApis(csv)) {
      if (!examples.has(api)) report('warning', `Add an example of ${api} to alm-examples.`);
    }
  }
  if (!csv.spec.minKubeVersion) {
    report('warning', 'Set spec.minKubeVersion, or the CSV claims to run on any Kubernetes.');
  }
  if (csv.metadata.annotations?.[PROPERTIES_ANNOTATION] !== undefined) {
    report('warning', `Move the ${PROPERTIES_ANNOTATION} annotation to metadata/properties.yaml.`);
  }
}

/** OLM v0 unpacks a bundle into one ConfigMap, each file gzipped and then in base64. */
async function checkSizeForV0(files: ReadonlyMap<string, Uint8Array>, report: Report) {
  let size = 0;
  for (const [path, bytes] of files) {
    if (!path.startsWith('manifests/')) continue;
    size += 4 * Math.ceil((await promisify(gzip)(bytes)).length / 3);
  }
  if (size <= 0.85 * CONFIG_MAP_BYTES) return;
  report(
    size > CONFIG_MAP_BYTES ? 'error' : 'warning',
    `Compressed, the manifests take ${size} bytes. OLM v0 cannot unpack more than ` +
      `${CONFIG_MAP_BYTES}, though olm-ts can. Shorten descriptions in the CRDs, or the icon.`,
  );
}

const MAX_RULE_LENGTH = 64 * 1024;

/** Apart from the other checks, since loading CEL is too slow to do at each install. */
async function checkCelRules(items: readonly Property[], report: Report): Promise<void> {
  const rules = items
    .filter(({ type }) => type === 'olm.constraint')
    .flatMap(({ value }) => constraintsIn(value))
    .filter(({ cel }) => cel)
    .map(({ cel }) => recordOf(cel).rule);
  for (const rule of rules) {
    const { parse } = await import('@bufbuild/cel');
    try {
      if (typeof rule !== 'string') throw new Error('cel.rule is not text');
      if (rule.length > MAX_RULE_LENGTH) throw new Error('it is over 64 KiB');
      parse(rule);
    } catch (error) {
      report('error', `A CEL rule does not compile: ${(error as Error).message}. Correct it.`);
    }
  }
}

async function checkProperties(properties: readonly Property[], report: Report) {
  for (const { type, value } of properties) {
    if (type === 'olm.constraint') checkConstraint(value, type, report);
    if (type !== 'olm.package.required') continue;
    checkRange(textOf(recordOf(value).versionRange), type, report);
  }
  await checkCelRules(properties, report);
}

/** What would break resolution: malformed ranges and constraints, and CEL that does not compile. */
export async function propertyErrors(properties: readonly Property[]): Promise<string[]> {
  const findings = new Findings();
  await checkProperties(properties, findings.about());
  return findings.of('error').map(({ message }) => message);
}
