import { posix } from 'node:path';
import { CONFIGS_LABEL } from '@olm-ts/catalog/fbc';
import type { Image, RunConfig } from '@olm-ts/oci';
import { rebuildTree, type ImageTree } from '@olm-ts/oci/copy';

const CACHE_FLAGS = /\s*--cache-(?:dir(?:=|\s+)(\S+)|enforce-integrity(?:=\S+)?)/g;

/** Joins `--cache-dir` to its value, so that one pattern finds both spellings. */
function joinCacheDir(args: readonly string[]): string[] {
  return args.flatMap((arg, index) => {
    if (args[index - 1] === '--cache-dir') return [];
    return arg === '--cache-dir' ? `${arg}=${args[index + 1] ?? ''}` : arg;
  });
}

/**
 * opm refuses to start if its prebuilt cache is not that of the catalog. Without these flags it
 * builds one as it starts, which is quick for a small catalog.
 */
function withoutCache(config: RunConfig): { config: RunConfig; cacheDirs: string[] } {
  const cacheDirs: string[] = [];
  const strip = (args: readonly string[] | undefined) =>
    args &&
    joinCacheDir(args).flatMap((arg) => {
      const left = arg.replace(CACHE_FLAGS, (_, directory?: string) => {
        if (directory) cacheDirs.push(directory);
        return '';
      });
      return left === '' && arg !== '' ? [] : left;
    });
  return {
    config: { ...config, Entrypoint: strip(config.Entrypoint), Cmd: strip(config.Cmd) },
    cacheDirs,
  };
}

/**
 * The image of a smaller catalog, which runs as its source does. `files` are by package. If the
 * source has no server of its own, `extractFrom` is the directory that OLM must serve for it.
 */
export async function catalogImage(
  source: { readonly tree: ImageTree; readonly image: Image } | undefined,
  files: ReadonlyMap<string, Buffer>,
): Promise<{ tree: ImageTree; extractFrom?: string }> {
  const config = source?.image.config ?? {};
  const configs = source?.image.labels[CONFIGS_LABEL] ?? '/configs';
  const inImage = (path: string) => posix.resolve('/', path).slice(1);
  const root = inImage(configs);
  const layer = [...files].map(
    ([name, text]) => [posix.join(root, name, 'catalog.json'), text] as const,
  );
  const tree = await rebuildTree(source?.tree, {
    // The opaque whiteout hides the source's catalog, where it shares a layer with something else.
    files: { ...Object.fromEntries(layer), ...(source && { [`${root}/.wh..wh..opq`]: '' }) },
    obsolete: [configs, ...withoutCache(config).cacheDirs].map(inImage).filter(Boolean),
    configure: (old) => ({
      ...withoutCache(old).config,
      Labels: { ...old.Labels, [CONFIGS_LABEL]: configs },
    }),
  });
  const serves = Boolean(config.Entrypoint?.length) || Boolean(config.Cmd?.length);
  return serves ? { tree } : { tree, extractFrom: configs };
}
