import { isRecord, type Manifest, type Property } from '@olm-ts/api';
import { parseYamlDocuments, YamlAllowance } from '@olm-ts/bundle/yaml';
import { refuse } from '../errors.ts';
import { quote } from '../wording.ts';
import type { BundleDocument } from './documents.ts';
import { BUNDLE_OBJECT, valuesOf } from './properties.ts';

export function inlineManifest(manifest: object): Property {
  const data = Buffer.from(JSON.stringify(manifest)).toString('base64');
  return { type: BUNDLE_OBJECT, value: { data } };
}

export function inlineManifestsOf({ name, properties }: BundleDocument): Manifest[] {
  const texts = valuesOf(properties, BUNDLE_OBJECT).map(({ data }) =>
    Buffer.from(data, 'base64').toString(),
  );
  return parseManifests(texts, name);
}

/** YAML that a catalog holds as a string. A syntax error makes the catalog invalid. */
export function parseYaml(text: string, subject: string, allowance?: YamlAllowance): unknown[] {
  try {
    return parseYamlDocuments(text, subject, { allowance });
  } catch (cause) {
    refuse((cause as Error).message, { cause });
  }
}

/** Each text is one manifest, as JSON or YAML. */
export function parseManifests(texts: readonly string[], bundleName: string): Manifest[] {
  const allowance = new YamlAllowance();
  return texts.flatMap((text, index) => {
    const subject = `Inline manifest ${index + 1} of bundle ${quote(bundleName)}`;
    const objects = parseYaml(text, subject, allowance);
    if (objects.length > 0 && objects.every(isManifest)) return objects;
    refuse(`${subject} is not a Kubernetes object. Render the bundle into the catalog again.`);
  });
}

function isManifest(object: unknown): object is Manifest {
  return isRecord(object) && typeof object.kind === 'string' && isRecord(object.metadata);
}
