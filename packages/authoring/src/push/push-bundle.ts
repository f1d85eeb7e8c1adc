import { readdir, readFile, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { ANNOTATION_PREFIX, readBundle } from '@olm-ts/bundle';
import type { PullOptions } from '@olm-ts/oci';
import { pushImage, type LayerFiles } from '@olm-ts/oci/push';
import { absentIfMissing } from '../files.ts';
import { readAnnotations } from '../generate/write-bundle.ts';

export interface PushBundleOptions extends PullOptions {
  /** Added to the image's labels. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** Told of what is wrong, but does not stop an install. */
  readonly onWarning?: ((message: string) => void) | undefined;
}

const FOLDERS = ['manifests', 'metadata', 'tests'];

/** Pushes a bundle's directory, labelled with its annotations, and resolves to the digest. */
export async function pushBundle(
  directory: string,
  image: string,
  options: PushBundleOptions = {},
): Promise<string> {
  const bundle = await readBundle(directory, options);
  for (const warning of bundle.warnings) options.onWarning?.(warning);
  const files: Record<string, Uint8Array> = {};
  for (const folder of FOLDERS) {
    const names = await readdir(join(directory, folder), { recursive: true }).catch(
      absentIfMissing,
    );
    for (const name of names ?? []) {
      const path = `${folder}/${name.replaceAll(sep, '/')}`;
      const source = join(directory, path);
      // Hidden files are an editor's, or secrets, and no part of a bundle.
      if (!path.includes('/.') && (await stat(source)).isFile())
        files[path] = await readFile(source);
    }
  }
  const Labels = {
    [`${ANNOTATION_PREFIX}package.v1`]: bundle.package,
    ...(await readAnnotations(directory)),
    ...options.labels,
  };
  return pushData(image, files, Labels, options);
}

/** Pushes an image that holds no program. Its digest does not depend on the machine's processor. */
export function pushData(
  image: string,
  files: LayerFiles,
  Labels: Record<string, string>,
  options: PullOptions,
): Promise<string> {
  return pushImage(image, { files, config: { Labels }, architecture: 'amd64' }, options);
}
