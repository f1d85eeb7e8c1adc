import { readdir } from 'node:fs/promises';
import { describeProblem, validateCatalog } from '@olm-ts/catalog';
import { isBundleDirectory } from '@olm-ts/catalog/fbc';
import { parseReference } from '@olm-ts/oci';
import { invalidInput, invalidOption } from '../errors.ts';
import { unreadable } from '../files.ts';
import { findOperatorProject } from '../operator/project.ts';
import { pushOperator } from '../operator/push-operator.ts';
import { pushBundle, type PushBundleOptions } from './push-bundle.ts';
import { pushCatalog, type PushCatalogOptions } from './push-catalog.ts';

export type PushOptions = PushBundleOptions & PushCatalogOptions;

export interface Pushed {
  readonly kind: 'bundle' | 'catalog' | 'operator';
  /** As it was given. */
  readonly image: string;
  readonly digest: string;
}

/** Pushes a bundle, a catalog or an operator, whichever the directory holds. One that cannot be used is refused. */
export async function pushDirectory(
  directory: string,
  image: string,
  options: PushOptions = {},
): Promise<Pushed> {
  if (parseReference(image).digest) {
    throw invalidOption(`${image} has a digest, which only the push can give. Name a tag instead.`);
  }
  await readdir(directory).catch(unreadable(directory));
  if (await isBundleDirectory(directory)) {
    if (options.base)
      throw invalidOption(`${directory} is a bundle, which has no base image. Leave that out.`);
    return { kind: 'bundle', image, digest: await pushBundle(directory, image, options) };
  }
  if (await findOperatorProject(directory))
    return { kind: 'operator', image, digest: await pushOperator(directory, image, options) };
  const [problem, ...others] = await validateCatalog(directory, options);
  if (problem) {
    const more =
      others.length > 0 ? ` "olm-run catalog validate" lists ${others.length} more.` : '';
    throw invalidInput(
      `${directory} is neither a bundle, with manifests/ and metadata/, nor an operator that depends on @olm-ts/controller-kit, nor a valid catalog: ${describeProblem(problem)}${more}`,
    );
  }
  return { kind: 'catalog', image, digest: await pushCatalog(directory, image, options) };
}
