// The mirrors and blocks that Podman, Skopeo and CRI-O read from `registries.conf`.
import { readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { OciError } from './errors.ts';
import type { RegistryRule } from './options.ts';

type Table = Record<string, unknown>;
type Mirror = RegistryRule['mirrors'][number];

const SYSTEM_DIRECTORY = '/etc/containers';
const SERVES = ['all', 'digest-only', 'tag-only'] as const;

function tablesIn(table: Table, key: string): Table[] {
  const { [key]: tables = [] } = table;
  if (!Array.isArray(tables)) throw new Error(`${key} must be written as [[${key}]]`);
  return tables as Table[];
}

function nameIn(table: Table, key: string): string | undefined {
  const { [key]: name = '' } = table;
  if (typeof name !== 'string' || name.includes('://'))
    throw new Error(`a ${key} must be a host or a repository, with no scheme`);
  return name.replace(/\/+$/, '') || undefined;
}

function flagIn(table: Table, key: string): boolean {
  const { [key]: flag = false } = table;
  if (typeof flag !== 'boolean') throw new Error(`${key} must be true or false`);
  return flag;
}

function mirrorOf(table: Table, byDigestOnly: boolean): Mirror {
  const location = nameIn(table, 'location');
  if (!location) throw new Error('a mirror has no location');
  const { 'pull-from-mirror': asked = '' } = table;
  if (asked && byDigestOnly)
    throw new Error('pull-from-mirror cannot be set together with mirror-by-digest-only');
  const serves = SERVES.find((each) => each === (byDigestOnly ? 'digest-only' : asked || 'all'));
  if (!serves) throw new Error(`pull-from-mirror must be one of ${SERVES.join(', ')}`);
  return { location, insecure: flagIn(table, 'insecure'), serves };
}

function ruleOf(table: Table): RegistryRule {
  const location = nameIn(table, 'location');
  const prefix = nameIn(table, 'prefix') ?? location;
  if (!prefix) throw new Error('a registry has neither a prefix nor a location');
  const byDigestOnly = flagIn(table, 'mirror-by-digest-only');
  return {
    prefix,
    location,
    insecure: flagIn(table, 'insecure'),
    blocked: flagIn(table, 'blocked'),
    mirrors: tablesIn(table, 'mirror').map((mirror) => mirrorOf(mirror, byDigestOnly)),
  };
}

function absentIfMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
}

/** Undefined if there is no such file. One that cannot be read may hold a block, so that throws. */
async function readRules(path: string): Promise<RegistryRule[] | undefined> {
  try {
    const text = await readFile(path, 'utf8').catch(absentIfMissing);
    if (text === undefined) return undefined;
    const { parse } = await import('smol-toml');
    return tablesIn(parse(text), 'registry').map(ruleOf);
  } catch (cause) {
    const [problem] = (cause as Error).message.split('\n');
    const message = `Cannot use ${path}: ${problem}. Correct it, or name another file in CONTAINERS_REGISTRIES_CONF.`;
    throw new OciError('INVALID_REGISTRIES_CONF', message, { cause });
  }
}

async function dropInsOf(directory: string): Promise<string[]> {
  const folder = join(directory, 'registries.conf.d');
  const names = (await readdir(folder).catch(absentIfMissing)) ?? [];
  return names
    .filter((name) => name.endsWith('.conf'))
    .sort()
    .map((name) => join(folder, name));
}

/**
 * The rules of the file that `CONTAINERS_REGISTRIES_CONF` names, else this user's, else the system's.
 * Drop-ins follow in the order of their names, and each replaces the rules for its prefixes.
 */
export async function localRegistryRules(
  env: NodeJS.ProcessEnv = process.env,
  systemDirectory = SYSTEM_DIRECTORY,
): Promise<RegistryRule[]> {
  const userDirectory = join(env.HOME ?? homedir(), '.config/containers');
  const named = env.CONTAINERS_REGISTRIES_CONF;
  const own = named ? undefined : await readRules(join(userDirectory, 'registries.conf'));
  const main = own ?? (await readRules(named || join(systemDirectory, 'registries.conf')));
  if (named && !main) {
    const message = `CONTAINERS_REGISTRIES_CONF names ${named}, which does not exist. Correct or unset it.`;
    throw new OciError('INVALID_REGISTRIES_CONF', message);
  }
  const directories = own ? [userDirectory] : [systemDirectory, userDirectory];
  const dropIns = (await Promise.all(directories.map(dropInsOf))).flat();
  const files = [main, ...(await Promise.all(dropIns.map(readRules)))];
  // Of the rules for one prefix, the first counts.
  return files.reverse().flatMap((rules) => rules ?? []);
}
