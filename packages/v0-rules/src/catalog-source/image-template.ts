import type { CatalogSource } from '@olm-ts/api';

const IMAGE_TEMPLATE_ANNOTATION = 'olm.catalogImageTemplate';

export interface ExpandedTemplate {
  readonly image: string;
  /** What is left in braces. While there is any, `spec.image` is not touched. */
  readonly unresolved: readonly string[];
}

/** The template from which `spec.image` is to be made, if there is one. */
export function imageTemplateOf({ metadata }: CatalogSource): string | undefined {
  return metadata.annotations?.[IMAGE_TEMPLATE_ANNOTATION] || undefined;
}

/** Fills in a template from the API server's `gitVersion`, such as `v1.34.3-gke.100`. */
export function expandImageTemplate(template: string, gitVersion: string): ExpandedTemplate {
  const [, major, minor, patch] = /(\d+)\.(\d+)\.(\d+)/.exec(gitVersion) ?? [];
  const values = new Map([
    ['{kube_major_version}', major],
    ['{kube_minor_version}', minor],
    ['{kube_patch_version}', patch],
  ]);
  const placeholder = /\{[^{}]*\}/g;
  const image = template.replace(placeholder, (name) => values.get(name) ?? name);
  return { image, unresolved: image.match(placeholder) ?? [] };
}
