import * as z from 'zod';
import { FIELD_LIMITS } from '../limits.ts';
import { boundedList, boundedName, labelSelector } from './common.ts';

const window = z.object({
  schedule: boundedName.describe('When the window opens, as five cron fields: "0 2 * * sat".'),
  duration: boundedName.describe('How long it stays open, such as 4h or 90m.'),
  timeZone: boundedName.optional().describe('An IANA name such as Europe/Berlin. Unset is UTC.'),
});

export const upgradePolicySchema = z.object({
  requireApprovalFor: boundedList(z.enum(['NewPermissions', 'CrdChanges', 'MajorVersion']))
    .optional()
    .describe('An automatic upgrade that does one of these waits for approval.'),
  windows: z
    .array(window)
    .max(FIELD_LIMITS.windows)
    .optional()
    .describe('Upgrades start only inside one of these. With none, they start at any time.'),
  onFailure: z
    .enum(['Hold', 'Rollback'])
    .optional()
    .describe('Rollback returns to the last healthy version if an upgrade fails. Unset is Hold.'),
});

export const clusterUpgradePolicy = upgradePolicySchema.extend({
  paused: z
    .boolean()
    .optional()
    .describe('No upgrade starts anywhere. Repairs and first installs go on.'),
});

export const packageRule = z.object({
  namespaceSelector: labelSelector.optional().describe('Unset or empty selects every namespace.'),
  allow: z
    .array(boundedName)
    .optional()
    .describe('Package names, in which * stands for any text. Unset or empty allows none.'),
});
