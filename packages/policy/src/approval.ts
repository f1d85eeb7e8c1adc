import { parseTolerantVersion, type UpgradePolicy } from '@olm-ts/api';
import type { Grant, Power, UpgradeChanges } from '@olm-ts/installer';

type Trigger = NonNullable<UpgradePolicy['requireApprovalFor']>[number];

/** One operator's part in an upgrade. A dependency that comes with it has no `from`. */
export interface Upgrade {
  readonly name: string;
  readonly from: string | undefined;
  readonly to: string;
  /** What `compareUpgrade` finds. It is asked for only if a trigger needs it. */
  readonly changes: () => Promise<
    Pick<UpgradeChanges, 'permissions'> & {
      readonly widerPowers: readonly Power[];
      readonly crdEdits: readonly string[];
    }
  >;
}

/** One of `requireApprovalFor` that an upgrade meets. */
export interface ApprovalReason {
  readonly trigger: Trigger;
  /** The name of the operator's new version. */
  readonly operator: string;
  readonly findings: readonly string[];
}

const MOST_SHOWN = 3;
const LONGEST_FINDING = 200;

/** A role that nobody is bound to allows nothing. Those who are bound have grants of their own. */
const isHeld = ({ holder }: Grant) => !/^(Cluster)?Role /.test(holder);

function describeGrant({ holder, scope, namespaces = [], rule }: Grant): string {
  const { verbs, apiGroups: [group] = [], resources: [resource] = [], nonResourceURLs } = rule;
  const what = nonResourceURLs?.[0] ?? (group ? `${resource} of ${group}` : resource);
  const named = rule.resourceNames?.length ? ` named ${rule.resourceNames.join(', ')}` : '';
  const where = scope === 'cluster' ? 'cluster-wide' : `in ${namespaces.join(', ')}`;
  return `${holder} may ${verbs.join(', ')} ${what}${named} ${where}`;
}

const describePower = ({ subject, text }: Power) => `${subject} ${text}`;

function majorStep({ from, to }: Upgrade): string[] {
  if (from === undefined) return [];
  const [before, after] = [from, to].map((version) => parseTolerantVersion(version)?.major);
  // A version that cannot be read may hide any step.
  return before !== undefined && before === after ? [] : [`it goes from ${from} to ${to}`];
}

/** Why an automatic upgrade has to wait for approval. With no reason, it goes ahead. */
export async function approvalReasons(
  triggers: readonly Trigger[],
  upgrade: Upgrade,
): Promise<ApprovalReason[]> {
  const wanted = [...new Set(triggers)].sort();
  const changes = wanted.some((each) => each !== 'MajorVersion') && (await upgrade.changes());
  const findingsOf = (trigger: Trigger): readonly string[] => {
    if (trigger === 'MajorVersion' || !changes) return majorStep(upgrade);
    if (trigger === 'CrdChanges') return changes.crdEdits;
    return [
      ...changes.permissions.gained.filter(isHeld).map(describeGrant),
      ...changes.widerPowers.map(describePower),
    ];
  };
  return wanted
    .map((trigger) => ({ trigger, operator: upgrade.name, findings: findingsOf(trigger) }))
    .filter(({ findings }) => findings.length > 0);
}

/** The reasons as short text, with the first few findings of each. */
export function describeReasons(reasons: readonly ApprovalReason[]): string {
  const describe = ({ trigger, operator, findings }: ApprovalReason) => {
    const shown = findings.slice(0, MOST_SHOWN).map((each) => each.slice(0, LONGEST_FINDING));
    const more = findings.length > MOST_SHOWN ? [`and ${findings.length - MOST_SHOWN} more`] : [];
    return `${trigger} in ${operator} (${[...shown, ...more].join('; ')})`;
  };
  return reasons.map(describe).join(', ');
}
