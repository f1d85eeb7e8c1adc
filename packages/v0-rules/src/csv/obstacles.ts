import type { ClusterServiceVersion, CustomResourceDefinition, Deployment } from '@olm-ts/api';
import { crdConflict, type Lineage } from '@olm-ts/installer';
import { objectConflict } from './assess.ts';

/** What would keep a CSV from ever starting, in the shape of a plan's refusal. */
export interface Obstacle {
  readonly reason: 'MissingApi' | 'OwnerConflict';
  readonly message: string;
  readonly remedy: string;
}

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
): Obstacle[] {
  const { owned = [], required = [] } = csv.spec.customresourcedefinitions ?? {};
  // A CSV is held to the last entry that it has for each CRD.
  const needed = new Map([...required, ...owned].map(({ name, version }) => [name, version]));
  const missing = [...needed]
    .filter(
      ([name, version]) =>
        !crd(name)?.spec.versions.some((each) => each.served && each.name === version),
    )
    .map(([name, version]): Obstacle => ({
      reason: 'MissingApi',
      message: `${csv.metadata.name} needs version ${version} of CustomResourceDefinition ${name}, which neither its plan nor the cluster serves`,
      remedy: 'Install what provides that API first, or use a bundle that brings it.',
    }));
  const conflict =
    crdConflict(csv, lineage) ??
    objectConflict(
      { csv, lineage },
      deployments.map((live) => ({ live })),
    );
  if (!conflict) return missing;
  const message = `${csv.metadata.name}: ${conflict}`;
  return [...missing, { reason: 'OwnerConflict', message, remedy: 'Or use another namespace.' }];
}
