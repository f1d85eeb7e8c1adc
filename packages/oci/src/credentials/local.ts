import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { OciError, quoted } from '../errors.ts';
import { DOCKER_HUB, type Reference } from '../reference.ts';
import {
  credentialsIn,
  keyFit,
  type Credential,
  type CredentialSource,
  type DockerConfig,
} from './docker-config.ts';

const HELPER_TIMEOUT_MS = 60_000;

const LEGACY_FILE = '.dockercfg';
const SHARED_RUNTIME = '/run/containers/';

/** Where Podman looks for logins, in its order. That takes in Docker's files. */
export function configFiles(env: NodeJS.ProcessEnv, uid = process.getuid?.()): string[] {
  const home = env.HOME ?? homedir();
  return [
    env.REGISTRY_AUTH_FILE,
    env.XDG_RUNTIME_DIR
      ? join(env.XDG_RUNTIME_DIR, 'containers', 'auth.json')
      : uid !== undefined && `${SHARED_RUNTIME}${uid}/auth.json`,
    join(env.XDG_CONFIG_HOME || join(home, '.config'), 'containers', 'auth.json'),
    join(env.DOCKER_CONFIG || join(home, '.docker'), 'config.json'),
    join(home, LEGACY_FILE),
  ].filter((file): file is string => Boolean(file));
}

async function readConfig(file: string): Promise<DockerConfig> {
  try {
    const text = new TextDecoder().decode(await readFile(file));
    const parsed = (JSON.parse(text.trim() || '{}') as object | null) ?? {};
    return basename(file) === LEGACY_FILE ? { auths: parsed as DockerConfig['auths'] } : parsed;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return {};
    // Root's Podman closes this directory to other users, who then have no login in it.
    if (code === 'EACCES' && file.startsWith(SHARED_RUNTIME)) return {};
    // JSON.parse quotes the text around a mistake, so its error is not passed on.
    throw new OciError(
      'CREDENTIALS_UNREADABLE',
      `Cannot read the logins in ${file}: ${code ?? 'it is not valid JSON'}. Mend or remove the file.`,
    );
  }
}

async function askHelper(
  helper: string,
  { registry }: Reference,
  options: { env: NodeJS.ProcessEnv; signal: AbortSignal | undefined },
): Promise<Credential[]> {
  const program = `docker-credential-${helper}`;
  try {
    const running = promisify(execFile)(program, ['get'], {
      ...options,
      timeout: HELPER_TIMEOUT_MS,
    });
    // A helper that exits without reading is judged by its exit status.
    running.child.stdin?.on('error', () => undefined);
    running.child.stdin?.end(registry === DOCKER_HUB ? 'https://index.docker.io/v1/' : registry);
    const { Username, Secret } = JSON.parse((await running).stdout) as Record<string, string>;
    if (!Secret) return [];
    return Username === '<token>'
      ? [{ identityToken: Secret }]
      : [{ username: Username ?? '', password: Secret }];
  } catch (error) {
    options.signal?.throwIfAborted();
    const { code, stdout = '' } = error as { code?: string | number; stdout?: string };
    if (stdout.includes('credentials not found')) return [];
    const cause = code === 'ENOENT' ? 'is not on PATH' : `gave no login for ${registry}`;
    throw new OciError(
      'CREDENTIALS_UNREADABLE',
      `The credential helper ${quoted(program)} ${cause}. ` +
        'Make it work, or remove it from "credsStore" and "credHelpers" in your Docker config.',
    );
  }
}

/** This user's Docker and Podman logins, from their files and credential helpers. */
export function localCredentials(env: NodeJS.ProcessEnv = process.env): CredentialSource {
  return async (reference, signal) => {
    const found: Credential[] = [];
    for (const file of configFiles(env)) {
      const config = await readConfig(file);
      const written = credentialsIn(config, reference);
      const helper =
        Object.entries(config.credHelpers ?? {}).find(([key]) => keyFit(key, reference))?.[1] ??
        (written.length === 0 ? config.credsStore : undefined);
      if (helper) found.push(...(await askHelper(helper, reference, { env, signal })));
      found.push(...written);
    }
    return found;
  };
}
