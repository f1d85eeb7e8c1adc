import { execFile, type ExecFileException } from 'node:child_process';
import { parseJson } from '@olm-ts/api';
import type { CredentialSource } from './credentials.ts';

/** A kubeconfig user's `exec` section. */
export interface ExecConfig {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { name: string; value: string }[] | null;
  readonly installHint?: string;
  readonly provideClusterInfo?: boolean;
}

interface ExecStatus {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

/** Long enough for a person to finish logging in with a browser. */
const TIMEOUT_MS = 300_000;

/** Runs a credential plugin. client-node's runner hides the expiry and omits KUBERNETES_EXEC_INFO. */
export function execCredentials(exec: ExecConfig, cluster: object): CredentialSource {
  const info = {
    apiVersion: exec.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive: false, cluster: exec.provideClusterInfo ? cluster : undefined },
  };
  return async () => {
    // A parser's message would quote the output, which may hold a token.
    const output = parseJson(await run(exec, JSON.stringify(info)));
    const status = (output as { status?: ExecStatus } | undefined)?.status;
    if (!status?.token && !status?.clientCertificateData) {
      throw new Error(`"${exec.command}" printed no ExecCredential with a token or certificate`);
    }
    return {
      authorization: status.token && `Bearer ${status.token}`,
      cert: status.clientCertificateData,
      key: status.clientKeyData,
      expiresAt: status.expirationTimestamp ? Date.parse(status.expirationTimestamp) : Infinity,
    };
  };
}

function run(exec: ExecConfig, info: string): Promise<string> {
  const extra = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value]));
  const env = { ...process.env, ...extra, KUBERNETES_EXEC_INFO: info };
  return new Promise((resolve, reject) => {
    execFile(exec.command, exec.args, { env, timeout: TIMEOUT_MS }, (error, stdout, stderr) => {
      if (error) reject(new Error(describeFailure(exec, error, stderr.trim())));
      else resolve(stdout);
    }).stdin?.end();
  });
}

// Node's own message repeats the arguments, which may hold secrets.
function describeFailure(exec: ExecConfig, error: ExecFileException, stderr: string): string {
  if (error.code !== 'ENOENT') {
    return `"${exec.command}" failed (${stderr || String(error.signal ?? error.code)})`;
  }
  const hint = exec.installHint ? ` (${exec.installHint.trim()})` : '';
  return `"${exec.command}" is not installed${hint}`;
}
