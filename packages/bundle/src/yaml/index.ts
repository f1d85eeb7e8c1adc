import yaml from 'js-yaml';
import { printable } from '../errors.ts';
import { countValues } from './count-values.ts';
import { KUBERNETES_SCHEMA, TEXT_SCHEMA } from './schema.ts';

export { countValues };

/** Seven times what the largest public bundles hold. */
export const MAX_VALUES = 1_000_000;
const MAX_LENGTH = 256 * 2 ** 20;
const MAX_DEPTH = 200;
const MAX_MERGED_KEYS = 1_000_000;
/** How much aliases may add, in characters of JSON. */
const MAX_ALIAS_GROWTH = 16 * 2 ** 20;

/** A file that is not YAML or JSON (`INVALID_YAML`), or is past a limit (`YAML_LIMIT`). */
export class YamlError extends Error {
  override readonly name = 'YamlError';
  readonly code: 'INVALID_YAML' | 'YAML_LIMIT';
  readonly retry = 'slowly';
  /** Counted from 1. */
  readonly line: number | undefined;

  constructor(code: YamlError['code'], message: string, line?: number) {
    super(printable(message));
    this.code = code;
    this.line = line;
  }
}

/** What is left of the limits. Files that are held in memory together share one. */
export class YamlAllowance {
  values = MAX_VALUES;
  aliasGrowth = MAX_ALIAS_GROWTH;
}

export interface YamlOptions {
  readonly allowance?: YamlAllowance;
  /** Keeps unquoted numbers and booleans as they are written. */
  readonly scalarsAsText?: boolean;
}

const tooDeep = (fileName: string) =>
  new YamlError('YAML_LIMIT', `${fileName} nests more than ${MAX_DEPTH} levels deep. Flatten it.`);

function tooManyValues(fileName: string): YamlError {
  const limit = MAX_VALUES.toLocaleString('en');
  return new YamlError(
    'YAML_LIMIT',
    `${fileName} passes the limit of ${limit} lines and values for what is read together. Use fewer.`,
  );
}

/** Walks the documents as their JSON would be written, and stops as soon as a limit is passed. */
function checkExpansion(
  documents: unknown[],
  length: number,
  fileName: string,
  left: YamlAllowance,
): void {
  let budget = length + left.aliasGrowth;
  function visit(value: unknown, depth: number): void {
    budget -= typeof value === 'string' ? value.length + 1 : 1;
    if (--left.values < 0) throw tooManyValues(fileName);
    if (budget < 0) {
      left.aliasGrowth = 0;
      const limit = `${MAX_ALIAS_GROWTH / 2 ** 20} MiB`;
      throw new YamlError('YAML_LIMIT', `Aliases add over ${limit} to ${fileName}. Use fewer.`);
    }
    if (typeof value !== 'object' || value === null) return;
    if (depth > MAX_DEPTH) throw tooDeep(fileName);
    if (Array.isArray(value)) for (const item of value) visit(item, depth + 1);
    else {
      for (const key in value) {
        budget -= key.length;
        visit((value as Record<string, unknown>)[key], depth + 1);
      }
    }
  }
  visit(documents, 0);
  left.aliasGrowth = Math.min(left.aliasGrowth, budget);
}

function parseJson(text: string): unknown[] | undefined {
  try {
    return /^\s*\{/.test(text) ? [JSON.parse(text)] : undefined;
  } catch {
    // A YAML flow mapping starts the same way.
    return undefined;
  }
}

function parseYaml(text: string, fileName: string, { scalarsAsText }: YamlOptions): unknown[] {
  const options = {
    schema: scalarsAsText ? TEXT_SCHEMA : KUBERNETES_SCHEMA,
    json: true,
    maxDepth: MAX_DEPTH,
    maxTotalMergeKeys: MAX_MERGED_KEYS,
  };
  try {
    return yaml.loadAll(text, null, options);
  } catch (cause) {
    if (!(cause instanceof yaml.YAMLException)) throw cause;
    const { reason, mark } = cause;
    if (reason.includes('maxDepth')) throw tooDeep(fileName);
    const place = mark ? ` at line ${mark.line + 1}, column ${mark.column + 1}` : '';
    const hint = text.includes('\0') ? 'Save it as UTF-8' : 'Correct it there';
    throw new YamlError(
      reason.includes('maxTotalMergeKeys') ? 'YAML_LIMIT' : 'INVALID_YAML',
      `${fileName} is not valid YAML: ${reason}${place}. ${hint}.`,
      mark ? mark.line + 1 : undefined,
    );
  }
}

/**
 * Reads every document of a YAML or JSON file, as Kubernetes would. Empty documents are left out,
 * and the last of two equal keys wins. An alias is the very object that its anchor marks.
 */
export function parseYamlDocuments(
  text: string,
  fileName: string,
  options: YamlOptions = {},
): unknown[] {
  if (text.length > MAX_LENGTH) {
    throw new YamlError('YAML_LIMIT', `${fileName} is over ${MAX_LENGTH / 2 ** 20} MiB. Split it.`);
  }
  const { allowance = new YamlAllowance() } = options;
  const leftByText = allowance.values - countValues(text);
  try {
    if (leftByText < 0) throw tooManyValues(fileName);
    const documents = parseJson(text) ?? parseYaml(text, fileName, options);
    checkExpansion(documents, text.length, fileName, allowance);
    return documents.filter((document) => document != null);
  } finally {
    // A file that is refused has cost time too.
    allowance.values = Math.min(allowance.values, leftByText);
  }
}
