import type { Command } from 'commander';
import {
  addExamples,
  addRegistryFlags,
  outputOption,
  pullOptionsOf,
  type OutputFlags,
  type RegistryFlags,
} from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { asksForSignature, requirementOf } from '../signature-flags.ts';
import { printResult } from '../terminal/output.ts';

export function addVerifyCommand(program: Command): void {
  const command = program
    .command('verify')
    .description("Check an image's cosign signature")
    .argument('<image>', 'a catalog, a bundle or any other image')
    .addOption(outputOption())
    .action(verify);
  addExamples(addRegistryFlags(command), {
    'Check against a key': 'verify quay.io/acme/bundle:v1 --key cosign.pub',
    'Check that a GitHub workflow signed it':
      'verify quay.io/acme/bundle:v1 --trusted-root trusted_root.json \\\n' +
      "    --certificate-identity-regexp 'https://github\\.com/acme/operator/.*' \\\n" +
      '    --certificate-oidc-issuer https://token.actions.githubusercontent.com',
  });
}

async function verify(image: string, flags: OutputFlags & RegistryFlags, command: Command) {
  if (!asksForSignature(flags))
    command.error('error: name the signer, with --key or --certificate-identity');
  const { describeVerified, verifyImage } = await import('@olm-ts/signatures');
  const options = { ...pullOptionsOf(flags), signal: interruptSignal() };
  const verified = await verifyImage(image, [await requirementOf(flags)], options);
  printResult(flags, { ok: true, ...verified }, describeVerified);
}
