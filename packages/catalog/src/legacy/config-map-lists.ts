import type { ConfigMap } from '@olm-ts/api';
import { parseYamlDocuments } from '@olm-ts/bundle/yaml';
import { CatalogError } from '../errors.ts';
import type { Budget } from '../limits.ts';

export type CatalogConfigMap = Pick<ConfigMap, 'metadata' | 'data'>;

/** The YAML list under one of the three keys. */
export function listIn(
  { metadata, data }: CatalogConfigMap,
  key: string,
  budget: Budget,
): unknown[] {
  const subject = `Key "${key}" of ConfigMap ${metadata.namespace}/${metadata.name}`;
  const text = data?.[key];
  if (text === undefined) {
    throw new CatalogError(
      'CATALOG_INVALID',
      `${subject} is missing. Add it, even if it is empty.`,
    );
  }
  budget.borrowToParse(text);
  let documents;
  try {
    documents = parseYamlDocuments(text, subject);
  } catch (cause) {
    throw new CatalogError('CATALOG_INVALID', (cause as Error).message, { cause });
  }
  if (!documents.every((document) => Array.isArray(document))) {
    throw new CatalogError(
      'CATALOG_INVALID',
      `${subject} is not a list. Start each item with "- ".`,
    );
  }
  // A copy, because the parser's strings keep the whole text alive.
  const json = JSON.stringify(documents.flat());
  if (json.length > 2 * text.length) budget.borrowToParse(json);
  return JSON.parse(json) as unknown[];
}
