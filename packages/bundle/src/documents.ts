import { parseYamlDocuments, YamlError, type YamlOptions } from './yaml/index.ts';

/** The documents in a file, or the reason why it cannot be read. */
export function documentsIn(
  path: string,
  bytes: Uint8Array,
  options?: YamlOptions,
): unknown[] | YamlError {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return parseYamlDocuments(text, path, options);
  } catch (error) {
    if (error instanceof YamlError) return error;
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    return new YamlError('INVALID_YAML', `${path} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function isNamedLikeYaml(path: string): boolean {
  return /\.(?:ya?ml|json)$/i.test(path);
}
