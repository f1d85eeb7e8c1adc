import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { CLUSTER_REGISTRY, REGISTRY } from './registry.ts';

const run = promisify(execFile);
const BUILD_RELEASE = fileURLToPath(new URL('../build-release.sh', import.meta.url));

/** Installs the controller of the last release, with that release's own image tool and CLI. */
export async function installLastRelease(): Promise<void> {
  const cwd = (await run(BUILD_RELEASE)).stdout.trim();
  const name = 'olm-e2e/controller:last-release';
  const { E2E_BASE_IMAGE } = process.env;
  const base = E2E_BASE_IMAGE ? ['--base', E2E_BASE_IMAGE] : ['--local-node'];
  const push = ['tools/image/main.ts', `${REGISTRY}/${name}`, '--insecure', ...base];
  await run('npm', ['run', 'tool', '--', ...push], { cwd });

  const flags = [`--image=${CLUSTER_REGISTRY}/${name}`, `--insecure-registry=${CLUSTER_REGISTRY}`];
  const install = ['olm', 'install', '--no-default-catalog', ...flags];
  await run(process.execPath, ['apps/olm-run/bin/olm-run.js', ...install], { cwd });
}
