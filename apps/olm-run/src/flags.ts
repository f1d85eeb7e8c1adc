import { parseDuration } from '@olm-ts/api';
import type { FoundImage, PullOptions, RegistryRule } from '@olm-ts/oci';
import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  addSignatureFlags,
  asksForSignature,
  requirementOf,
  type SignatureFlags,
} from './signature-flags.ts';

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
}

export interface RegistryFlags extends SignatureFlags {
  useHttp?: boolean;
  skipTls?: boolean;
  skipTlsVerify?: boolean;
}

export interface OutputFlags {
  output: string;
}

/** The flags of every command that works in one namespace of a cluster. */
export interface CommonFlags extends ClusterFlags, OutputFlags {
  namespace?: string;
  /** Milliseconds. */
  timeout: number;
}

export function addClusterFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'kubeconfig file (default: $KUBECONFIG, then ~/.kube/config)')
    .option('--context <name>', 'kubeconfig context (default: the current one)');
}

/** The flags of every command that pulls. */
export function addRegistryFlags(command: Command, { verifies = true } = {}): Command {
  command
    .option('--use-http', 'reach registries over plain HTTP')
    .option('--skip-tls-verify', 'do not verify the certificates of registries')
    .addOption(new Option('--skip-tls', 'old spelling of --use-http').hideHelp());
  return addSignatureFlags(command, !verifies);
}

export function pullOptionsOf(flags: RegistryFlags): PullOptions {
  let rules: Promise<RegistryRule[]> | undefined;
  async function checkImage(found: FoundImage) {
    const { verifyFoundImage } = await import('@olm-ts/signatures');
    return verifyFoundImage(found, [await requirementOf(flags)]);
  }
  return {
    plainHttp: flags.useHttp ?? flags.skipTls,
    skipTlsVerify: flags.skipTlsVerify,
    registryRules: () => (rules ??= import('@olm-ts/oci').then((oci) => oci.localRegistryRules())),
    ...(asksForSignature(flags) && { checkImage }),
  };
}

export function addCommonFlags(command: Command): Command {
  command.option('-n, --namespace <name>', "namespace (default: the context's)");
  return addClusterFlags(command.addOption(outputOption()).addOption(timeoutOption()));
}

/** `-o`. The first format is the default. */
export function outputOption(formats: readonly string[] = ['text', 'json']): Option {
  return new Option('-o, --output <format>', 'output format').choices(formats).default(formats[0]);
}

export function timeoutOption(): Option {
  return new Option('--timeout <duration>', 'limit for the whole command, such as 90s or 5m')
    .argParser(parseTimeout)
    .default(120_000, '2m');
}

/** Gives the actions that a module exports, and loads it only when one of them runs. */
export function lazyActions<Name extends string>(
  load: () => Promise<Record<Name, (...args: never[]) => Promise<void>>>,
) {
  return (name: Name) =>
    async (...args: unknown[]) =>
      (await load())[name](...(args as never[]));
}

/** Appends examples to a command's help. Each is a purpose and the arguments after `olm-run`. */
export function addExamples(command: Command, examples: Record<string, string>): Command {
  const lines = Object.entries(examples).map(([why, args]) => `  # ${why}\n  olm-run ${args}`);
  return command.addHelpText('after', `\nExamples:\n${lines.join('\n\n')}`);
}

/** Reads a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Reads a flag that takes names between commas, and may be repeated. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').flatMap((name) => name.trim() || [])];
}

/** Reads a flag that takes `key=value`, and may be repeated. */
export function keyValues(text: string, earlier: Record<string, string> = {}) {
  const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError('Write it as key=value.');
  return { ...earlier, [key]: value };
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

function parseTimeout(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined || milliseconds <= 0) {
    throw new InvalidArgumentError('Give a positive duration with a unit, such as 90s or 5m.');
  }
  return Math.min(Math.ceil(milliseconds), LONGEST_TIMER_MS);
}
