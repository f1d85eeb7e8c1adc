import { kinds, type Deployment, type Subscription } from '@olm-ts/api';
import { failuresOf } from '@olm-ts/controller-kit';
import { csvObjects } from '@olm-ts/installer';
import { hasStatus, isForbidden, isNotFound } from '@olm-ts/kube';
import { configFor } from '@olm-ts/v0-rules';
import { objectsOfKind, type Located } from './locate.ts';
import { exceedsQuota } from './recreate.ts';
import { writeCrd } from './write-crd.ts';
import { createUnlessPresent, writeOwned, type Writer } from './write-object.ts';

/**
 * Has the API server check every write without storing any, and returns what it refuses. It is the
 * only true judge of permissions, admission and validity. A Deployment may count on its
 * Subscription's `spec.config`, so without `subscriptions` only the right to create it is tried.
 */
export async function rehearse(
  realWriter: Writer,
  located: readonly Located[],
  subscriptions?: readonly Subscription[],
): Promise<unknown[]> {
  const writer = { ...realWriter, dryRun: true, onWarning: () => undefined };
  const { client, installer, onWarning, signal } = writer;
  const csvs = objectsOfKind(located, kinds.ClusterServiceVersion);
  const dryRun = { dryRun: true, onWarning, signal };

  async function tryOut({ object, type, resolving, definedBy }: Located): Promise<unknown> {
    if (!type || definedBy) return undefined;
    const csv = csvs.find(({ metadata }) => metadata.name === resolving);
    const [crd] = objectsOfKind([{ object, resolving }], kinds.CustomResourceDefinition);
    if (crd) return writeCrd(writer, crd, csv, resolving);
    if (type.group !== kinds.Subscription.group) return writeOwned(writer, type, object, csv);
    const placed = { ...object, metadata: { ...object.metadata, namespace: writer.namespace } };
    return createUnlessPresent(writer, type, placed, (each) => installer.create(each, dryRun));
  }

  // Whether a Deployment can be updated in place is its CSV's concern.
  async function tryDeployment(deployment: Deployment): Promise<void> {
    await installer.create(deployment, dryRun).catch(async (error: unknown) => {
      if (subscriptions && hasStatus(error, 400, 422)) throw error;
      if (!isForbidden(error)) return;
      const name = { ...deployment.metadata, namespace: writer.namespace };
      const isCounted =
        exceedsQuota(error) && (await client.get(kinds.Deployment, name, { signal }));
      if (!isCounted) throw error;
    });
  }

  const deployments = csvs.flatMap((csv) =>
    objectsOfKind(
      csvObjects(csv, { config: configFor(csv, subscriptions ?? []) }).map((object) => ({
        object,
        resolving: '',
      })),
      kinds.Deployment,
    ),
  );
  const failures = await failuresOf([...located.map(tryOut), ...deployments.map(tryDeployment)]);
  // A binding to one of the install's own roles, which does not exist yet.
  return failures.filter((error) => !isNotFound(error));
}
