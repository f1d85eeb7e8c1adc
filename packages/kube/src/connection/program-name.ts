import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join, parse } from 'node:path';
import { parseJson, recordOf, textOf } from '@olm-ts/api';
import { boundedName, contentHash } from '@olm-ts/naming';

/** What a Deployment, a Job or a StatefulSet adds to its name to name a pod. */
const POD_SUFFIX = /(-([bcdfghjklmnpqrstvwxz\d]{5,10}|\d+))+$/;

/** What tells one running program from another. */
export interface Program {
  /** The real path of its script, unless the code came by `--eval` or standard input. */
  readonly script?: string | undefined;
  readonly cwd: string;
  readonly execArgv: readonly string[];
  readonly podName?: string | undefined;
}

function packageNameAt(directory: string): string | undefined {
  const file = join(directory, 'package.json');
  const name = existsSync(file) && textOf(recordOf(parseJson(readFileSync(file, 'utf8'))).name);
  return name || (dirname(directory) === directory ? undefined : packageNameAt(dirname(directory)));
}

/**
 * A name that differs between programs, and stays the same across one program's runs, replicas
 * and releases: its package's, or else its workload's or its folder's, and then its script's.
 */
export function nameOfProgram({ script, cwd, execArgv, podName }: Program): string {
  const directory = script ? dirname(script) : cwd;
  const home = packageNameAt(directory) ?? podName?.replace(POD_SUFFIX, '') ?? basename(directory);
  const part = script ? parse(script).name : contentHash(execArgv).slice(0, 8);
  return boundedName([`${home}-${part}`]);
}

export function thisProgram(): Program {
  const [, script = ''] = process.argv;
  // Node also takes a script's path without its extension.
  const named = script === '' || script === '-' ? undefined : script;
  return {
    script: named && existsSync(named) ? realpathSync(named) : named,
    cwd: process.cwd(),
    execArgv: process.execArgv,
    podName: process.env.KUBERNETES_SERVICE_HOST && hostname(),
  };
}
