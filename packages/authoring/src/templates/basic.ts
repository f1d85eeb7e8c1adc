import { fieldOf } from '@olm-ts/catalog/fbc';
import { ofSchema } from '../catalog/documents.ts';
import { invalidInput } from '../errors.ts';
import { entriesOf, type Template } from './template.ts';

/** `olm.template.basic`: a catalog whose bundles give only their images. */
export function basicTemplate(document: Record<string, unknown>): Template {
  const entries = entriesOf(fieldOf(document, 'entries'));
  const images = ofSchema(entries, 'olm.bundle').map((bundle) => {
    const { name, image, properties, relatedImages } = bundle;
    if (image && !bundle.package && properties.length === 0 && !relatedImages?.length) return image;
    throw invalidInput(
      `The template's olm.bundle ${name || image} must give an image, and no package, properties or relatedImages.`,
    );
  });
  const others = entries.filter(({ schema }) => schema !== 'olm.bundle');
  return { images, render: (bundleOf) => [...others, ...images.map(bundleOf)] };
}
