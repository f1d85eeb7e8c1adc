import { readFile } from 'node:fs/promises';
import type { Requirement } from '@olm-ts/signatures';
import { Option, type Command } from 'commander';

/** Named as cosign names them. */
export interface SignatureFlags {
  key?: string[];
  certificateIdentity?: string;
  certificateIdentityRegexp?: string;
  certificateOidcIssuer?: string;
  trustedRoot?: string;
}

function keylessPartsOf(flags: SignatureFlags) {
  const identity = flags.certificateIdentity ?? flags.certificateIdentityRegexp;
  return [identity, flags.certificateOidcIssuer, flags.trustedRoot];
}

export function asksForSignature(flags: SignatureFlags): boolean {
  return [flags.key, ...keylessPartsOf(flags)].some((value) => value !== undefined);
}

/** `hidden` is for a command that takes them only to say why it cannot obey them. */
export function addSignatureFlags(command: Command, hidden = false): Command {
  const options = [
    new Option(
      '--key <file>',
      'accept only images that this public key signed (repeatable)',
    ).argParser((file, earlier: string[] = []) => [...earlier, file]),
    new Option('--certificate-identity <name>', 'accept only images that this identity signed'),
    new Option(
      '--certificate-identity-regexp <pattern>',
      'the same, for a pattern that matches all of it',
    ).conflicts('certificateIdentity'),
    new Option('--certificate-oidc-issuer <url>', 'the issuer of that identity'),
    new Option('--trusted-root <file>', "Sigstore's trusted_root.json, for an identity"),
  ];
  for (const option of options) command.addOption(option.hideHelp(hidden));
  return command.hook('preAction', () => {
    const parts = keylessPartsOf(command.opts());
    if (parts.every(Boolean) || parts.every((part) => part === undefined)) return;
    command.error(
      'error: a keyless signer needs --certificate-identity (or --certificate-identity-regexp), ' +
        '--certificate-oidc-issuer and --trusted-root',
    );
  });
}

function readText(flag: string, file: string): Promise<string> {
  return readFile(file, 'utf8').catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`Cannot read ${flag} ${file} (${cause.code}). Give a readable file.`, {
      cause,
    });
  });
}

async function readRequirement(flags: SignatureFlags): Promise<Requirement> {
  const { key, trustedRoot, certificateOidcIssuer: issuer = '' } = flags;
  const { certificateIdentity: identity, certificateIdentityRegexp: identityRegExp } = flags;
  const requirement = {
    ...(key && { publicKeys: await Promise.all(key.map((file) => readText('--key', file))) }),
    ...(trustedRoot && {
      keyless: {
        issuer,
        ...(identity ? { identity } : { identityRegExp }),
        trustedRoot: await readText('--trusted-root', trustedRoot),
      },
    }),
  };
  // A private key that was given by mistake must not reach the files of a mirror.
  const { assertRequirement } = await import('@olm-ts/signatures');
  const files = [...(key ?? []), trustedRoot ?? []].flat();
  assertRequirement(`The signer in ${files.join(' or ')}`, requirement);
  return requirement;
}

/** A file may be a pipe, which can be read only once. */
const requirements = new WeakMap<SignatureFlags, Promise<Requirement>>();

/** The signers that the flags name, in the form of an OLMConfig's `imagePolicy` entry. */
export function requirementOf(flags: SignatureFlags): Promise<Requirement> {
  const requirement = requirements.get(flags) ?? readRequirement(flags);
  requirements.set(flags, requirement);
  return requirement;
}
