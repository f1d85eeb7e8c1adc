import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const BIN = fileURLToPath(new URL('../../bin/olm-run.js', import.meta.url));
const CACHE = fileURLToPath(new URL('../../../../node_modules/.cache/olm-run', import.meta.url));

export const example = (version) =>
  fileURLToPath(new URL(`../../../../docs/examples/greeter/${version}`, import.meta.url));

/** Runs the built program, which `npm test` builds first. It sees no cluster unless told of one. */
export function olmRun(args, env = {}) {
  return new Promise((resolve) => {
    const options = {
      env: {
        ...process.env,
        KUBECONFIG: '/dev/null',
        FORCE_COLOR: undefined,
        XDG_CACHE_HOME: CACHE,
        ...env,
      },
    };
    execFile(process.execPath, [BIN, ...args], options, (error, stdout, stderr) =>
      resolve({ exitCode: error?.code ?? 0, stdout, stderr }),
    );
  });
}
