import { Command } from 'commander';
import { addBundleCommand, addBundleUpgradeCommand, addCleanupCommand } from './commands/bundle.ts';
import { addCatalogCommand } from './commands/catalog.ts';
import { addCompletionCommand } from './commands/completion.ts';
import { addConvertCommand } from './commands/convert.ts';
import { addCopiesCommand } from './commands/copies.ts';
import { addFleetCommands, addPackageCommands } from './commands/fleet.ts';
import { addGenerateCommand } from './commands/generate.ts';
import { addInitCommand } from './commands/init.ts';
import { addInspectCommands } from './commands/inspect.ts';
import { addMirrorCommand } from './commands/mirror.ts';
import { addOlmCommand } from './commands/olm.ts';
import { addPushCommand } from './commands/push.ts';
import { addPermissionsCommand } from './commands/permissions.ts';
import { addResolveCommand } from './commands/resolve.ts';
import { addTestCommand } from './commands/test.ts';
import { addValidateCommand } from './commands/validate.ts';
import { addVerifyCommand } from './commands/verify.ts';
import { runProgram } from './run-program.ts';
import manifest from '../package.json' with { type: 'json' };

const program = new Command('olm-run')
  .description('Installs operator bundles on any Kubernetes cluster, and says why when it cannot.')
  .version(manifest.version)
  // So that a command can have a --version of its own.
  .enablePositionalOptions()
  .showHelpAfterError('Add --help to see the usage.')
  .exitOverride();

addBundleCommand(program);
addBundleUpgradeCommand(program);
addCleanupCommand(program);
addPackageCommands(program);
addInspectCommands(program);
addConvertCommand(program);
addFleetCommands(program);
addPermissionsCommand(program);
addCopiesCommand(program);
addInitCommand(program);
addGenerateCommand(program);
addValidateCommand(program);
addTestCommand(program);
addVerifyCommand(program);
addPushCommand(program);
addCatalogCommand(program);
addResolveCommand(program);
addMirrorCommand(program);
addOlmCommand(program);
addCompletionCommand(program);
await runProgram(program);
