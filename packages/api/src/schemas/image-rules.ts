import * as z from 'zod';

const HOST = '[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:[0-9]+)?';
const PATH = '(/[a-z0-9][a-z0-9._-]*)*';
const TAG_OR_DIGEST = '(:[a-zA-Z0-9_][a-zA-Z0-9_.-]*|@sha256:[a-f0-9]{64})?';
const DOMAIN = '\\*\\.[a-z0-9][a-z0-9.-]*';

const matching = (pattern: string) =>
  z
    .string()
    .max(512)
    .regex(new RegExp(`^(${pattern})$`));

const keyless = z.object({
  issuer: z.string().min(1).describe("The OIDC issuer in the signer's certificate."),
  identity: z.string().min(1).optional().describe("The signer's e-mail address or URI."),
  identityRegExp: z
    .string()
    .min(1)
    .optional()
    .describe('In place of identity: a regular expression that all of it must match.'),
  trustedRoot: z.string().min(1).describe("The text of Sigstore's trusted_root.json."),
});

export const imagePolicy = z
  .array(
    z.object({
      scopes: z
        .array(matching(`\\*|${DOMAIN}|${HOST}${PATH}${TAG_OR_DIGEST}`))
        .min(1)
        .describe('Images, repositories, their prefixes, hosts, *.domain, or * for all content.'),
      publicKeys: z
        .array(z.string())
        .min(1)
        .optional()
        .describe('PEM public keys. A signature by any one of them will do.'),
      keyless: keyless.optional().describe('A signer with a certificate from Fulcio.'),
      allowUnsigned: z
        .boolean()
        .optional()
        .describe('In place of a signer: exempts these scopes from a wider entry.'),
    }),
  )
  .describe('Catalogs and bundles in scope must be signed. The most specific scope applies.');

export const registryMirrors = z
  .array(
    z.object({
      source: matching(`${DOMAIN}|${HOST}${PATH}`).describe(
        'A repository, its prefix, a host or *.domain.',
      ),
      mirrors: z
        .array(matching(`${HOST}${PATH}`))
        .describe('What takes the place of source. They are tried in order.'),
      mirrorSourcePolicy: z
        .enum(['AllowContactingSource', 'NeverContactSource'])
        .optional()
        .describe('Whether the source is tried after its mirrors. By default it is.'),
    }),
  )
  .describe('Where OLM looks first when it pulls an image itself.');
