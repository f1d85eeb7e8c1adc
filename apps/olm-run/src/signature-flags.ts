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

export function addSignatureFlags(command: Command): Command {
  return command
    .option(
      '--key <file>',
      'accept only images that this public key signed (repeatable)',
      (file, earlier: string[] = []) => [...earlier, file],
    )
    .option('--certificate-identity <name>', 'accept only images that this identity signed')
    .addOption(
      new Option(
        '--certificate-identity-regexp <pattern>',
        'the same, for a pattern that matches all of it',
      ).conflicts('certificateIdentity'),
    )
    .option('--certificate-oidc-issuer <url>', 'the issuer of that identity')
    .option('--trusted-root <file>', "Sigstore's trusted_root.json, for an identity")
    .hook('preAction', () => {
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

/** The signers that the flags name, in the form of an OLMConfig's `imagePolicy` entry. */
export async function requirementOf(flags: SignatureFlags): Promise<Requirement> {
  const { key, trustedRoot, certificateOidcIssuer: issuer = '' } = flags;
  const { certificateIdentity: identity, certificateIdentityRegexp: identityRegExp } = flags;
  return {
    ...(key && { publicKeys: await Promise.all(key.map((file) => readText('--key', file))) }),
    ...(trustedRoot && {
      keyless: {
        issuer,
        ...(identity ? { identity } : { identityRegExp }),
        trustedRoot: await readText('--trusted-root', trustedRoot),
      },
    }),
  };
}
