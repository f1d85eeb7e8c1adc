import type { Property } from '@olm-ts/api';
import type { PullOptions } from '@olm-ts/oci';
import type { Bundle } from './bundle.ts';
import { readCsv } from './csv.ts';
import { BundleError } from './errors.ts';
import { describeFinding, Findings } from './findings.ts';
import { inspect } from './inspect.ts';
import { isCsvDocument, readManifests } from './manifests.ts';
import { renderProperties } from './properties.ts';
import { assertBundleLayout, loadSource, pullSource, type BundleSource } from './source.ts';

function refusal(name: string, findings: Findings): BundleError {
  const [first, ...others] = findings.of('fatal').map(describeFinding);
  const more = others.length > 0 ? ` "olm-run validate" lists ${others.length} more.` : '';
  return new BundleError('INVALID_BUNDLE', `Cannot install ${name}: ${first}${more}`);
}

async function bundleOf(source: BundleSource, { signal }: PullOptions): Promise<Bundle> {
  assertBundleLayout(source);
  const { bundle, findings } = await inspect(source, signal);
  if (!bundle) throw refusal(source.name, findings);
  return bundle;
}

/**
 * Reads a bundle from a directory, a tar of one, a saved image or a registry. It throws only if
 * the bundle cannot be read; all else that is wrong is in `warnings`.
 */
export async function readBundle(source: string, options: PullOptions = {}): Promise<Bundle> {
  return bundleOf(await loadSource(source, options), options);
}

/** Like `readBundle`, for a reference that someone else chose: it is never taken for a path. */
export async function pullBundle(image: string, options: PullOptions = {}): Promise<Bundle> {
  return bundleOf(await pullSource(image, options), options);
}

/** A bundle of the objects that a catalog holds inline. `properties` join the derived ones. */
export function bundleFromManifests(
  objects: readonly unknown[],
  about: { readonly package: string; readonly properties?: readonly Property[] | undefined },
): Bundle {
  const findings = new Findings();
  const report = findings.about();
  const documents = objects.map((object) => ({ object, report }));
  const first = documents.find(isCsvDocument);
  if (!first) report('fatal', 'It has no ClusterServiceVersion. Add one.');
  const csv = first && readCsv(first.object, report);
  if (!csv) throw refusal(`a bundle of package "${about.package}"`, findings);

  const others = readManifests(documents.filter((document) => !isCsvDocument(document)));
  const content = { package: about.package, csv, manifests: others.map(({ object }) => object) };
  return {
    ...content,
    channels: [],
    properties: renderProperties({ ...content, declared: about.properties }),
    warnings: findings.of('error', 'warning').map(describeFinding),
  };
}
