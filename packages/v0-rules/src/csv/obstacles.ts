import type { ClusterServiceVersion, CustomResourceDefinition, Deployment } from '@olm-ts/api';
import type { Lineage } from '@olm-ts/installer';
import type { Refusal } from '@olm-ts/installer/crd';
import { objectConflict } from './assess.ts';
import { installOf } from './install.ts';
import { crdConflict } from './ownership.ts';
import { neededCrds } from './requirements.ts';

export interface Surroundings {
  readonly lineage: Lineage;
  /** A CRD as the plan brings it, or else as the cluster has it. */
  readonly crd: (name: string) => CustomResourceDefinition | undefined;
  /** What exists under the names of the CSV's Deployments. */
  readonly deployments: readonly (Deployment | undefined)[];
}

/** Finds what a CSV would still wait for once its plan has written everything. */
export function obstaclesTo(
  csv: ClusterServiceVersion,
  { lineage, crd, deployments }: Surroundings,
): Refusal[] {
  const missing = neededCrds(csv)
    .filter(
      ({ name, version }) =>
        !crd(name)?.spec.versions.some((each) => each.served && each.name === version),
    )
    .map(({ name, version }) => ({
      reason: 'MissingApi',
      message: `${csv.metadata.name} needs version ${version} of CustomResourceDefinition ${name}, which neither its plan nor the cluster serves`,
      remedy: 'Install what provides that API first, or use a bundle that brings it.',
    }));
  const conflict =
    crdConflict(csv, lineage) ??
    objectConflict(
      installOf(csv, lineage),
      deployments.map((live) => ({ live })),
    );
  if (!conflict) return missing;
  const message = `${csv.metadata.name}: ${conflict}`;
  return [...missing, { reason: 'OwnerConflict', message, remedy: 'Or use another namespace.' }];
}
