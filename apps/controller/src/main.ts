import { OLM_WRITER } from '@olm-ts/api';
import { POD_COMMANDS } from '@olm-ts/lifecycle/pod-commands';
import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { addControllerFlags, type ControllerFlags } from './flags.ts';

const program = new Command('olm-controller')
  .description('The Operator Lifecycle Manager: installs, upgrades and looks after operators.')
  .version(manifest.version);

addControllerFlags(program).action(async (flags: ControllerFlags) => {
  const { releaseMemoryWhenIdle, terminationSignal } = await import('@olm-ts/controller-kit');
  const signal = terminationSignal();
  releaseMemoryWhenIdle(signal);
  const { runController } = await import('./run-controller.ts');
  process.exitCode = await runController(flags, signal);
});

// The controller starts these itself, in pods. What they print on failure reaches a Subscription.
for (const [name, run] of Object.entries(POD_COMMANDS)) {
  program
    .command(`${name} [arguments...]`, { hidden: true })
    .action((args: string[]) => run(args).catch((error: Error) => program.error(error.message)));
}

// The chart's pre-delete hook.
program
  .command('prepare-removal <namespace>', { hidden: true })
  .action(async (namespace: string) => {
    const { connect } = await import('@olm-ts/kube');
    const { prepareRemoval } = await import('@olm-ts/run-bundle/removal');
    const client = await connect(OLM_WRITER);
    await prepareRemoval({ client, signal: AbortSignal.timeout(120_000) }, namespace)
      .catch((error: Error) => program.error(error.message))
      .finally(() => client.close());
  });

await program.parseAsync();
