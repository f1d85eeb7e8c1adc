import { compareText } from '@olm-ts/api';
import type { PullOptions } from '@olm-ts/oci';
import { isReference } from '@olm-ts/oci/reference';
import type { CatalogProblem } from './catalog.ts';
import type { BundleDocument, KnownDocument } from './fbc/documents.ts';
import { inlineManifestsOf } from './fbc/inline-manifests.ts';
import { problemOf } from './fbc/load-files.ts';
import { loadSource } from './sources/load-catalog.ts';
import { quote } from './wording.ts';

const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/**
 * All that is wrong with the file-based catalog in a directory or an image, in order of file and line.
 * Beyond what loading reports, it finds what would fail only at resolution or install.
 */
export async function validateCatalog(
  source: string,
  options: PullOptions = {},
): Promise<CatalogProblem[]> {
  const latent: CatalogProblem[] = [];
  const catalog = await loadSource(source, options, async (document, place) => {
    for await (const fault of latentFaults(document))
      latent.push(problemOf(document, place, fault));
  });
  await catalog.close();
  if (catalog.packages.size === 0 && catalog.problems.length === 0) {
    const message = `${source} has no package. Add a bundle with "olm-run catalog add", or check the path.`;
    return [{ message }];
  }
  return [...catalog.problems, ...latent].sort(
    (a, b) => compareText(a.file ?? '', b.file ?? '') || (a.line ?? 0) - (b.line ?? 0),
  );
}

async function* latentFaults(document: KnownDocument): AsyncGenerator<string> {
  if (document.schema === 'olm.bundle') yield* latentBundleFaults(document);
  if (document.schema === 'olm.package') {
    const icon = document.icon?.base64data.replace(/[\r\n]/g, '') ?? '';
    if (icon.length % 4 !== 0 || !BASE64.test(icon)) {
      yield 'has an icon that is not base64. Encode it again.';
    }
  }
}

async function* latentBundleFaults(bundle: BundleDocument): AsyncGenerator<string> {
  for (const { image } of [bundle, ...(bundle.relatedImages ?? [])]) {
    if (image && !isReference(image)) {
      yield `has the malformed image reference ${quote(image)}. Write it as host/path:tag.`;
    }
  }
  const { propertyErrors } = await import('@olm-ts/bundle/validate');
  for (const error of await propertyErrors(bundle.properties)) yield `has a bad property: ${error}`;
  try {
    inlineManifestsOf(bundle);
  } catch (error) {
    yield `cannot be installed: ${(error as Error).message}`;
  }
}
