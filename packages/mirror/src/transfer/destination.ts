import { stat } from 'node:fs/promises';
import { isReference } from '@olm-ts/oci';
import { invalidOption } from '../errors.ts';

export type Destination =
  { readonly directory: string } | { readonly mirror: string; readonly plainHttp: boolean };

const STARTS_WITH_HOST = /^(localhost|[^./\\][^/\\]*[.:][^/\\]+)(\/|$)/;

/** Refuses all but `host[/prefix]`. A path with no host would be taken for Docker Hub's. */
export function checkMirror(mirror: string): string {
  if (STARTS_WITH_HOST.test(mirror) && isReference(`${mirror}/name`)) return mirror;
  throw invalidOption(
    `"${mirror}" is not a registry. Write host[:port][/path] in lower case, or start a directory with ./.`,
  );
}

/** What a person's argument names. With no scheme, it is a registry if it starts with a host and does not exist here. */
export async function parseDestination(text: string): Promise<Destination> {
  const [, scheme, rest = text] = /^(file|docker|https?):\/\/(.+)$/.exec(text) ?? [];
  const isDirectory = scheme
    ? scheme === 'file'
    : !STARTS_WITH_HOST.test(text) || (await stat(text).catch(() => undefined)) !== undefined;
  if (isDirectory) return { directory: rest };
  return { mirror: checkMirror(rest.replace(/\/+$/, '')), plainHttp: scheme === 'http' };
}
