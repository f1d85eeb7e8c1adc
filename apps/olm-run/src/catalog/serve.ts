import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { CatalogError, describeProblem, type Catalog } from '@olm-ts/catalog';
import { serveCatalog } from '@olm-ts/catalog/server';
import type { RegistryFlags } from '../flags.ts';
import { printText, printWarning } from '../terminal/output.ts';
import { withCatalog } from './with-catalog.ts';

interface ServeFlags extends RegistryFlags {
  port: number;
  host?: string;
  terminationLog?: string;
  cacheOnly?: boolean;
}

const POD_TERMINATION_LOG = '/dev/termination-log';

const CONTAINER_MARKS = ['/.dockerenv', '/run/.containerenv'];

/** The server asks for no login, so only a container, whose ports someone has to publish, is open. */
export function defaultHost(env = process.env, exists: (path: string) => boolean = existsSync) {
  return env.KUBERNETES_SERVICE_HOST || CONTAINER_MARKS.some(exists) ? undefined : 'localhost';
}

export async function serve(source: string, flags: ServeFlags): Promise<void> {
  try {
    await withCatalog(source, flags, (catalog, signal) => serveUntil(signal, catalog, flags));
  } catch (error) {
    const file = flags.terminationLog ?? [POD_TERMINATION_LOG].find(existsSync);
    if (file) {
      await writeFile(file, (error as Error).message).catch((cause: Error) =>
        printWarning(`Cannot write the termination log: ${cause.message}`),
      );
    }
    throw error;
  }
}

async function serveUntil(signal: AbortSignal, catalog: Catalog, flags: ServeFlags) {
  const [problem] = catalog.problems;
  // Dockerfiles run --cache-only as their gate, so there any problem is fatal.
  if (problem && (flags.cacheOnly || catalog.packages.size === 0)) {
    throw new CatalogError(
      'CATALOG_INVALID',
      `The catalog is not valid: ${describeProblem(problem)}`,
    );
  }
  if (flags.cacheOnly) return;
  const host = flags.host ?? defaultHost();
  const server = await serveCatalog(catalog, { port: flags.port, host });
  printText(`Serving ${catalog.packages.size} packages on port ${server.port}.`);
  if (host && !flags.host)
    printText('Only this machine can connect. For others, give --host 0.0.0.0.');
  if (!signal.aborted) await once(signal, 'abort');
  await server.close();
}
