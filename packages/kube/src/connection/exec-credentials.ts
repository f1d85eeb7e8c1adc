import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { parseJson } from '@olm-ts/api';
import { withDeadline } from '../abort.ts';
import type { CredentialSource } from './credentials.ts';
import type { EXEC, Section } from './kubeconfig.ts';

type Exec = Section<typeof EXEC> & { readonly command: string };

interface ExecStatus {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

/** Longer than a device code lasts. */
const TIMEOUT_MS = 20 * 60_000;
const MODES = ['Never', 'IfAvailable', 'Always'];

/** Runs a credential plugin. As under kubectl, it shares standard error and may use the terminal. */
export function execCredentials(exec: Exec, cluster: object): CredentialSource {
  const { apiVersion, command, interactiveMode = 'IfAvailable' } = exec;
  if (!MODES.includes(interactiveMode))
    throw new Error(`interactiveMode must be one of: ${MODES.join(', ')}`);
  return async (signal) => {
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive)
      throw new Error(`"${command}" has interactiveMode: Always, and there is no terminal`);
    const spec = { interactive, cluster: exec.provideClusterInfo ? cluster : undefined };
    const info = JSON.stringify({ apiVersion, kind: 'ExecCredential', spec });
    // A parser's message would quote the output, which may hold a token.
    const output = parseJson(
      await withDeadline(signal, TIMEOUT_MS, (due) => run(exec, info, interactive, due)),
    );
    const status = (output as { status?: ExecStatus } | undefined)?.status;
    if (!status?.token && !(status?.clientCertificateData && status.clientKeyData)) {
      throw new Error(
        `"${command}" printed no ExecCredential with a token, or a certificate and key`,
      );
    }
    return {
      authorization: status.token && `Bearer ${status.token}`,
      cert: status.clientCertificateData,
      key: status.clientKeyData,
      expiresAt: status.expirationTimestamp ? Date.parse(status.expirationTimestamp) : Infinity,
    };
  };
}

async function run(exec: Exec, info: string, interactive: boolean, signal: AbortSignal) {
  const { command, args = [], env = [], installHint } = exec;
  const extra = env.map(({ name, value }) => [name, value ?? ''] as [string, string]);
  const child = spawn(command, args, {
    env: { ...process.env, ...Object.fromEntries(extra), KUBERNETES_EXEC_INFO: info },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    signal,
  });
  // Node's own errors hold the arguments, which may be secret, so none is passed on.
  const ended = once(child, 'exit').then(
    ([code, killedBy]) =>
      code === 0 ? undefined : `failed (${String(killedBy ?? `exit code ${String(code)}`)})`,
    ({ code }: NodeJS.ErrnoException) => {
      if (signal.aborted) return 'did not finish';
      const hint = installHint ? ` (${installHint.trim()})` : '';
      return code === 'ENOENT' ? `is not installed${hint}` : `cannot be run (${code})`;
    },
  );
  const output = text(child.stdout).catch(() => '');
  const failure = await ended;
  if (!failure) return output;
  child.stdout.destroy();
  throw new Error(`"${command}" ${failure}`);
}
