import { stat } from 'node:fs/promises';
import { isReference } from './reference.ts';

const NAMES_HOST_OR_TAG = /[:@]|^(localhost|[^./]+\.[^/]*)\//;
const NAMES_ARCHIVE = /^[^:@]*\.(?:tar|tgz|tar\.gz|tar\.zst)$/;

/**
 * What a person's argument names. Whatever exists on this machine is a path. An image needs a host,
 * a tag or a digest, so that a mistyped `configs/prod` is never pulled from Docker Hub. A `word` is
 * neither: it has no slash or colon, and no file has that name.
 */
export async function sourceKindOf(text: string): Promise<'path' | 'image' | 'word'> {
  if (await stat(text).catch(() => undefined)) return 'path';
  if (isReference(text) && NAMES_HOST_OR_TAG.test(text) && !NAMES_ARCHIVE.test(text))
    return 'image';
  return /[/:]/.test(text) ? 'path' : 'word';
}
