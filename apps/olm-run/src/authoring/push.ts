import { pushDirectory } from '@olm-ts/authoring';
import { pullOptionsOf, type OutputFlags, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printResult, printWarning } from '../terminal/output.ts';
import { createProgress, withProgress } from '../terminal/progress.ts';

interface PushFlags extends OutputFlags, RegistryFlags {
  baseImage?: string;
  label?: Record<string, string>;
}

export async function push(directory: string, image: string, flags: PushFlags): Promise<void> {
  const progress = createProgress();
  progress.report({ type: 'step', message: `Pushing ${directory}` });
  const pushed = await withProgress(progress, () =>
    pushDirectory(directory, image, {
      ...pullOptionsOf(flags),
      base: flags.baseImage,
      labels: flags.label,
      onWarning: printWarning,
      signal: interruptSignal(),
    }),
  );
  printResult(
    flags,
    { ok: true, ...pushed },
    ({ kind, digest }) => `Pushed the ${kind} ${image}@${digest}`,
  );
}
