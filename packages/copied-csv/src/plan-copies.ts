import type { ClusterServiceVersion, CsvStatus, OLMConfig } from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { copyOf, type CopyDetail } from './copy-of.ts';
import { fingerprintOf } from './fingerprint.ts';
import type { CopySource } from './plan-copy.ts';
import { copySettingsOf, copyTargets, namespaceFilter, selectorProblem } from './settings.ts';

/** Where one original has copies, and what they hold. */
export interface CopyPlan extends CopySource {
  readonly isGlobal: boolean;
  /** The copy for any namespace, and the version of the spec that it was made from. */
  readonly model?: { readonly copy: ClusterServiceVersion; readonly madeFrom: string };
  /** Changes whenever the copies need a write. */
  readonly signature: string;
  /** How long until the original's phase is worth showing. */
  readonly requeueAfterMs?: number | undefined;
}

/** What `planCopies` needs to know besides the original. */
export interface CopyInputs {
  /** The namespaces that the operator serves. While `frozen`, copies are only deleted. */
  readonly reach: { readonly targets: 'all' | readonly string[]; readonly frozen: boolean };
  readonly config: OLMConfig | undefined;
  /** What `chooseDetail` gave. By default the OLMConfig's, with `Auto` as `Console`. */
  readonly detail?: CopyDetail | undefined;
  readonly protectedNamespaces: readonly string[];
  readonly previous?: CopyPlan | undefined;
  /** The spec with its icon and description. It is asked for once for each version of it. */
  readonly wholeSpec: () => Promise<ClusterServiceVersion['spec'] | undefined>;
  readonly now: () => Date;
}

/** Works out an original's copies. `planCopy` then gives the writes for each namespace. */
export async function planCopies(
  csv: ClusterServiceVersion,
  inputs: CopyInputs,
): Promise<CopyPlan> {
  const { reach, config, protectedNamespaces, previous } = inputs;
  const { namespace: origin, uid, generation } = csv.metadata;
  const { disabled, detail: asked, selector } = copySettingsOf(config);
  const { detail = asked === 'Auto' ? 'Console' : asked } = inputs;
  const isGlobal = reach.targets === 'all';
  const selection = isGlobal && selector ? contentHash(selector) : '';
  const targets = copyTargets(reach.targets, { protectedNamespaces, disabled });
  const paused = {
    origin,
    targets,
    isGlobal,
    selects: isGlobal ? namespaceFilter(config, protectedNamespaces) : undefined,
    signature: `${selection}/nothing to write`,
  };
  const hasNoCopies = targets !== 'all' && [...targets].every((name) => name === origin);
  if (reach.frozen || hasNoCopies || (isGlobal && selectorProblem(config))) return paused;

  const madeFrom = `${uid}/${generation}/${detail}`;
  const spec =
    previous?.model?.madeFrom === madeFrom ? previous.model.copy.spec : await inputs.wholeSpec();
  if (!spec) return paused;

  const copy = copyOf({ ...csv, spec }, '', { detail });
  const wanted = fingerprintOf(copy);
  const delay = phaseDelayMs(csv.status, inputs.now());
  return {
    ...paused,
    model: { copy, madeFrom },
    wanted,
    passing: delay > 0,
    signature: `${selection}/${wanted.content}/${delay > 0 ? 'passing' : wanted.state}`,
    requeueAfterMs: Number.isFinite(delay) ? delay : undefined,
  };
}

const BRIEF_MS = 10_000;
/** Long enough for a rollout, image pull included. */
const ROLLOUT_MS = 120_000;

const PATIENCE_MS = new Map([
  ['Succeeded', 0],
  ['Pending', BRIEF_MS],
  ['Failed', BRIEF_MS],
]);

/**
 * How much longer an original's phase must last before its copies show it: 0 if they should now,
 * and `Infinity` if it has no phase.
 */
export function phaseDelayMs(status: CsvStatus | undefined, now: Date): number {
  if (!status?.phase) return Infinity;
  const patience = PATIENCE_MS.get(status.phase) ?? ROLLOUT_MS;
  const age = now.getTime() - Date.parse(status.lastTransitionTime ?? '');
  return Number.isNaN(age) ? 0 : Math.max(0, patience - Math.max(0, age));
}
