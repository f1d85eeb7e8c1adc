import type { PullOptions } from '@olm-ts/oci';
import type { Bundle } from '../bundle.ts';
import type { Finding } from '../findings.ts';
import { inspect } from '../inspect.ts';
import { assertBundleLayout, loadSource } from '../source.ts';
import { adviseOnCsv, checkSizeForV0 } from './advice.ts';
import { checkCelRules, checkProperties } from './requirements.ts';

export { describeFinding, type Finding } from '../findings.ts';
export { propertyErrors } from './requirements.ts';

export interface Validation {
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
