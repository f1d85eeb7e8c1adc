import { kinds, type ClusterServiceVersion } from '@olm-ts/api';
import {
  copyOf,
  copySettingsOf,
  copyTargets,
  fingerprintOf,
  OLM_CONFIG_NAME,
  phaseDelayMs,
  type CopySource,
} from '@olm-ts/copied-csv';
import { admit, reachOf } from '@olm-ts/tenancy';
import type { Spread } from '../operator-group/fan-out.ts';
import { specVersion, tenancyView } from '../operator-group/tenancy-view.ts';
import { olmConfigCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

export interface CopySpread extends CopySource, Spread {
  readonly isGlobal: boolean;
  /** The copy for any namespace, and the version of the spec that it was made from. */
  readonly model?: { readonly copy: ClusterServiceVersion; readonly madeFrom: string };
}

/** Works out where an original has copies and what they hold. */
export async function describeCopies(
  runtime: Runtime,
  csv: ClusterServiceVersion,
  previous: CopySpread | undefined,
): Promise<CopySpread> {
  const { client, settings, signal } = runtime;
  const origin = csv.metadata.namespace;
  const admission = admit(csv, origin, tenancyView(runtime));
  const reach = reachOf(csv, admission);
  const config = runtime.cache(olmConfigCache).get({ name: OLM_CONFIG_NAME });
  const { disabled, detail } = copySettingsOf(config);
  const targets = copyTargets(reach.targets, { ...settings, disabled });
  const scope = { origin, targets, isGlobal: reach.targets === 'all' };
  const staysHome = targets !== 'all' && [...targets].every((name) => name === origin);
  if (reach.frozen || staysHome) return { ...scope, signature: 'nothing to write' };

  // The cache has no icon or description, so the spec is read once for each version of it.
  const madeFrom = `${specVersion(csv)}/${detail}`;
  const spec =
    previous?.model?.madeFrom === madeFrom
      ? previous.model.copy.spec
      : (await client.get(kinds.ClusterServiceVersion, csv.metadata, { signal }))?.spec;
  if (!spec) return { ...scope, signature: 'nothing to write' };

  const metadata = { ...csv.metadata, annotations: admission.annotations };
  const copy = copyOf({ ...csv, metadata, spec }, '', { detail });
  const wanted = fingerprintOf(copy);
  const delay = phaseDelayMs(csv.status, new Date());
  return {
    ...scope,
    model: { copy, madeFrom },
    wanted,
    passing: delay > 0,
    signature: `${wanted.content}/${delay > 0 ? 'passing' : wanted.state}`,
    recheckAfterMs: Number.isFinite(delay) ? delay : undefined,
  };
}
