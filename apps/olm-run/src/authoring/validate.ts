import { checkBundle, readCategories, SUITES } from '@olm-ts/authoring/validate';
import type { Command } from 'commander';
import { pullOptionsOf, type OutputFlags, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { formatTable, printJson, printText, printWarning } from '../terminal/output.ts';
import { safeLine } from '../terminal/text.ts';

interface ValidateFlags extends OutputFlags, RegistryFlags {
  selectOptional?: string;
  listOptional?: boolean;
  optionalValues?: Record<string, string>;
  alphaSelectExternal?: string[];
}

function listSuites({ output }: OutputFlags): void {
  if (output !== 'text')
    return printJson(SUITES.map(({ labels, description }) => ({ ...labels, description })));
  const rows = SUITES.map(({ labels, description }) => [labels.name, labels.suite, description]);
  printText(formatTable(['NAME', 'SUITE', 'CHECKS'], rows));
}

export async function validate(
  source: string | undefined,
  flags: ValidateFlags,
  command: Command,
): Promise<void> {
  if (flags.listOptional) return listSuites(flags);
  if (source === undefined) return command.error("error: missing required argument 'bundle'");
  const { 'k8s-version': kubernetesVersion, ...unused } = flags.optionalValues ?? {};
  for (const key of Object.keys(unused))
    printWarning(`No suite reads ${key}. Only k8s-version counts.`);
  const categories = process.env.OPERATOR_BUNDLE_CATEGORIES;
  const { passed, outputs } = await checkBundle(source, {
    ...pullOptionsOf(flags),
    // A version with no suite to judge by it would pass anything.
    selector: flags.selectOptional ?? (kubernetesVersion && 'name=alpha-deprecated-apis'),
    validators: flags.alphaSelectExternal,
    kubernetesVersion,
    categories: categories && flags.selectOptional ? await readCategories(categories) : undefined,
    signal: interruptSignal(),
  });
  if (flags.output === 'text') {
    for (const { type, message } of outputs) printText(`${type}: ${safeLine(message)}`);
    const errors = outputs.filter(({ type }) => type === 'error').length;
    const verdict = passed ? 'is valid' : 'is not valid';
    printText(`${source} ${verdict}. Errors: ${errors}, warnings: ${outputs.length - errors}.`);
  } else printJson({ passed, outputs });
  if (!passed) process.exitCode = 1;
}
