import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { isRecord, parseJson, recordOf, textOf } from '@olm-ts/api';
import { invalidInput } from '../errors.ts';
import { error, warning, type Verdict } from './suite.ts';

/** Runs one of operator-sdk's external validators: a program that takes a directory and prints JSON. */
export async function runValidator(
  program: string,
  directory: string,
  signal?: AbortSignal,
): Promise<Verdict[]> {
  const { stdout } = await promisify(execFile)(program, [directory], {
    signal,
    maxBuffer: 2 ** 24,
  }).catch((cause: Error) => {
    throw invalidInput(`The validator ${program} did not finish: ${cause.message}`, { cause });
  });
  const result = parseJson(stdout);
  if (!isRecord(result))
    throw invalidInput(
      `The validator ${program} must print a JSON object with errors and warnings.`,
    );
  // Go programs print these names in either case.
  const field = (object: unknown, name: string) =>
    Object.entries(recordOf(object)).find(([key]) => key.toLowerCase() === name)?.[1];
  const messages = (name: string) =>
    [field(result, name) ?? []]
      .flat()
      .map((each) => textOf(field(each, 'detail')) || JSON.stringify(each));
  return [...messages('errors').map(error), ...messages('warnings').map(warning)];
}
