import * as z from 'zod';
import { clusterObject, conditions, embedded, labelSelector, text, texts } from './common.ts';
import { upgradePolicySchema } from './policy.ts';
import { immutable, matching, validations, type Rule } from './validations.ts';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = new RegExp(`^${LABEL}(\\.${LABEL})*$`);
const subdomain = (field: string, ...more: Rule[]) =>
  matching(253, [[SUBDOMAIN, `${field} must be a valid DNS1123 subdomain`]], ...more);

const NUMBER = '(0|[1-9][0-9]*|[xX*])';
const SUFFIX = '[0-9A-Za-z-]+(\\.[0-9A-Za-z-]+)*';
const COMPARISON = `((=|!=|>|<|>=|=>|<=|=<|~|~>|\\^)\\s*)?v?${NUMBER}(\\.${NUMBER}){0,2}(-${SUFFIX})?(\\+${SUFFIX})?`;
const RANGE = new RegExp(`^\\s*${COMPARISON}((\\s+|\\s*(,|\\|\\|)\\s*)${COMPARISON})*\\s*$`);

const catalog = z.object({
  packageName: subdomain('packageName', immutable('packageName')).describe(
    'The package to install.',
  ),
  version: matching(64, [[RANGE, 'invalid version expression']])
    .optional()
    .describe('A version or a range to stay within, such as ">=1.2, <2".'),
  channels: z
    .array(matching(253, [[SUBDOMAIN, 'channels entries must be valid DNS1123 subdomains']]))
    .max(256)
    .optional()
    .describe('The channels to choose from. Unset is all of them.'),
  selector: labelSelector.optional().describe('The ClusterCatalogs to use. Unset is all of them.'),
  upgradeConstraintPolicy: z.enum(['CatalogProvided', 'SelfCertified']).optional().meta({
    default: 'CatalogProvided',
    description: "SelfCertified ignores the catalog's upgrade graph, and may downgrade.",
  }),
});

const requires = (field: string, message: string) =>
  validations({ rule: `has(self.${field})`, message });

const install = z
  .object({
    preflight: z
      .object({
        crdUpgradeSafety: z.object({
          enforcement: z
            .enum(['None', 'Strict'])
            .describe('None allows a schema that stored objects do not fit. Data is always kept.'),
        }),
      })
      .optional(),
  })
  .meta(
    requires('preflight', 'at least one of [preflight] are required when install is specified'),
  );

const config = z
  .object({
    configType: z.enum(['Inline']),
    inline: embedded<Record<string, unknown>>()
      .meta({ minProperties: 1, description: 'May hold watchNamespace and deploymentConfig.' })
      .optional(),
  })
  .meta(
    requires('inline', 'inline is required when configType is Inline, and forbidden otherwise'),
  );

const spec = z.object({
  namespace: matching(
    63,
    [[new RegExp(`^${LABEL}$`), 'namespace must be a valid DNS1123 label']],
    immutable('namespace'),
  ).describe('Where the operator runs. It must exist.'),
  serviceAccount: z
    .object({ name: subdomain('name', immutable('name')).optional() })
    .optional()
    .describe('An account in that namespace, whose rights limit what is installed.'),
  source: z
    .object({ sourceType: z.enum(['Catalog']), catalog: catalog.optional() })
    .meta(
      requires(
        'catalog',
        'catalog is required when sourceType is Catalog, and forbidden otherwise',
      ),
    ),
  install: install.optional(),
  config: config.optional().describe('How the operator is set up.'),
  upgradePolicy: upgradePolicySchema
    .optional()
    .describe('When upgrades start, and what follows a failed one.'),
  progressDeadlineMinutes: z
    .int()
    .min(10)
    .max(720)
    .optional()
    .describe('How long a new version may take to run before it counts as failed.'),
});

const status = z.object({
  conditions: conditions.describe(
    'Installed is True once the objects are written, and Ready while the operator runs.',
  ),
  failedVersions: texts.describe('Upgrades that were rolled back, and are not tried again.'),
  install: z
    .object({ bundle: z.object({ name: z.string(), version: z.string(), release: text }) })
    .optional(),
});

export const clusterExtensionSchema = z
  .object({ ...clusterObject, spec, status: status.optional() })
  .describe('Installs an operator from a ClusterCatalog and keeps it up to date.');
