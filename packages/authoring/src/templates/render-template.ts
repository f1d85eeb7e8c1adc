import { isRecord, textOf } from '@olm-ts/api';
import { parseYamlDocuments } from '@olm-ts/bundle';
import {
  renderCatalog,
  type BundleDocument,
  type CatalogDocument,
  type RenderOptions,
} from '@olm-ts/catalog';
import { decodeDocument, fieldOf, sortDocuments, tidyBundle } from '@olm-ts/catalog/fbc';
import { isReference } from '@olm-ts/oci';
import { ofSchema } from '../catalog/documents.ts';
import { invalidInput } from '../errors.ts';
import { basicTemplate } from './basic.ts';
import { semverTemplate } from './semver.ts';
import { substitutesTemplate } from './substitutes.ts';
import type { Template } from './template.ts';

const TEMPLATES = [
  { type: 'basic', schema: 'olm.template.basic', read: basicTemplate },
  { type: 'semver', schema: 'olm.semver', read: semverTemplate },
  { type: 'substitutes', schema: 'olm.template.substitutes', read: substitutesTemplate },
] as const;

export type TemplateType = (typeof TEMPLATES)[number]['type'];

export interface TemplateOptions extends RenderOptions {
  /** The type that the template must have. Unset, its `schema` decides. */
  readonly type?: TemplateType | undefined;
}

/** Reads the text of a basic, semver or substitutes template. It pulls nothing. */
export function parseTemplate(text: string, type?: TemplateType): Template {
  const [document, second] = parseYamlDocuments(text, 'The template');
  if (!isRecord(document) || second !== undefined) {
    throw invalidInput(
      'A template is one YAML or JSON object. Put the objects of a catalog under its "entries".',
    );
  }
  const allowed = TEMPLATES.filter((each) => each.type === (type ?? each.type));
  const schema = textOf(fieldOf(document, 'schema'));
  const template = allowed.find((each) => each.schema === schema);
  if (template) return template.read(document);
  throw invalidInput(
    `The template's schema is "${schema}". Set it to ${allowed.map((each) => each.schema).join(' or ')}.`,
  );
}

/** The catalog that a template describes, in the order that opm writes it. Its images are pulled side by side. */
export async function renderTemplate(
  text: string,
  options: TemplateOptions = {},
): Promise<CatalogDocument[]> {
  const template = parseTemplate(text, options.type);
  const images = [...new Set(template.images)];
  for (const image of images) {
    if (!isReference(image))
      throw invalidInput(`The template's "${image}" is not an image. Write it as host/path:tag.`);
  }
  const pulled: CatalogDocument[] = [];
  // Migration would drop the icon, which a semver template needs.
  for await (const document of renderCatalog(images, { ...options, migrate: false }))
    pulled.push(document);
  const bundles = new Map(ofSchema(pulled, 'olm.bundle').map((bundle) => [bundle.image, bundle]));

  const documents = await template.render((image) => {
    const bundle = bundles.get(image);
    if (!bundle)
      throw invalidInput(`The template's ${image} is not a bundle image. List only those.`);
    return bundle;
  });
  return sortDocuments(documents).map((document) =>
    document.schema === 'olm.bundle'
      ? tidyBundle(document as BundleDocument, options)
      : decodeDocument(document),
  );
}
