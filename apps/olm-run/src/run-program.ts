import { CommanderError, type Command } from 'commander';
import { interruption } from './interruption.ts';
import { pointerFor } from './pointers.ts';
import { printError } from './terminal/output.ts';

const EXIT_CODES = { failed: 1, usage: 2, interrupted: 130 } as const;

/** Runs the command that the arguments name. Whatever it throws becomes one message. */
export async function runProgram(program: Command, args = process.argv.slice(2)): Promise<void> {
  let json = false;
  program.hook('preAction', (_, command) => {
    // Where JSON is only the default, the output is a file in the making, which an error would spoil.
    const isAsked = command.getOptionValueSource('output') === 'cli';
    json = isAsked && String(command.opts().output).startsWith('json');
  });
  // A reader such as `head` may close the pipe early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });

  const pointer = pointerFor(args);
  if (pointer) {
    printError(`Here that command is "olm-run ${pointer}".`, { json: false });
    process.exitCode = EXIT_CODES.usage;
    return;
  }

  try {
    await program.parseAsync(withoutSwitchValues(program, args), { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.usage;
    } else if (interruption.aborted) {
      printError(interruption.reason, { json });
      process.exitCode = EXIT_CODES.interrupted;
    } else {
      printError(error, { json });
      process.exitCode = EXIT_CODES.failed;
    }
  }
}

function switchesOf(command: Command): string[] {
  const own = command.options
    .filter((option) => option.isBoolean() || option.negate)
    .flatMap(({ long }) => long ?? []);
  return [...own, ...command.commands.flatMap(switchesOf)];
}

/** Accepts `--switch=true` and `--switch=false`, as Makefiles written for Go programs have them. */
function withoutSwitchValues(program: Command, args: readonly string[]): string[] {
  const switches = new Set(switchesOf(program));
  return args.flatMap((arg) => {
    const [, flag = '', value] = /^(--[^=]+)=(true|false)$/.exec(arg) ?? [];
    if (!switches.has(flag)) return arg;
    const negated = flag.replace('--', '--no-');
    return value === 'true' ? flag : switches.has(negated) ? negated : [];
  });
}
