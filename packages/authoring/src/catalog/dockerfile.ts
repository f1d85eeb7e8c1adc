import { readdir } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { CONFIGS_LABEL } from '@olm-ts/catalog/fbc';
import { parseReference } from '@olm-ts/oci';
import { AuthoringError } from '../errors.ts';
import { labelLines, readTextIfPresent, unreadable, writeText } from '../files.ts';

export const OPM_IMAGE = 'quay.io/operator-framework/opm:latest';
export const OPM = '/bin/opm';
export const CONFIGS = '/configs';
const CACHE = '/tmp/cache';

export interface DockerfileOptions {
  /** What the image is built on: opm's by default, or `scratch`. */
  readonly baseImage?: string | undefined;
  /** The image whose opm builds the cache. */
  readonly builderImage?: string | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

/** A Dockerfile that builds the catalog in `folder`, which is beside it, with opm's cache. */
export function catalogDockerfile(
  folder: string,
  { baseImage = OPM_IMAGE, builderImage = OPM_IMAGE, labels }: DockerfileOptions = {},
): string {
  for (const image of [baseImage, builderImage]) parseReference(image);
  const list = (...words: string[]) => `[${words.map((word) => JSON.stringify(word)).join(', ')}]`;
  const serve = ['serve', CONFIGS, `--cache-dir=${CACHE}`];
  return [
    `FROM ${builderImage} AS builder`,
    `COPY ${list(folder, CONFIGS)}`,
    `RUN ${list(OPM, ...serve, '--cache-only')}`,
    '',
    `FROM ${baseImage}`,
    ...(baseImage === 'scratch' ? [] : [`ENTRYPOINT ${list(OPM)}`, `CMD ${list(...serve)}`]),
    ...[CONFIGS, CACHE].map((path) => `COPY --from=builder ${path} ${path}`),
    ...labelLines({ [CONFIGS_LABEL]: CONFIGS, ...labels }),
    '',
  ].join('\n');
}

/** Writes `<directory>.Dockerfile`, and resolves to its path. One with other content is not replaced. */
export async function writeCatalogDockerfile(
  directory: string,
  options: DockerfileOptions = {},
): Promise<string> {
  await readdir(directory).catch(unreadable(directory));
  const path = `${resolve(directory)}.Dockerfile`;
  const text = catalogDockerfile(basename(resolve(directory)), options);
  if (((await readTextIfPresent(path)) ?? text) !== text) {
    throw new AuthoringError('ALREADY_EXISTS', `${path} exists. Remove it to write a new one.`);
  }
  await writeText(path, text);
  return path;
}
