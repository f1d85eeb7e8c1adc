import {
  kinds,
  labelledOwner,
  LABELS,
  type CustomResourceDefinition,
  type KubeObject,
} from '@olm-ts/api';
import { EXEMPTION } from '@olm-ts/installer';
import { crdStateOf } from '@olm-ts/installer/crd';
import type { ClusterTask } from '../../cluster/writes.ts';
import { RunError } from '../../errors.ts';

/** The CRDs' metadata, which has our record of each. */
export function listCrds({ client, signal }: ClusterTask): Promise<CustomResourceDefinition[]> {
  return client.list(kinds.CustomResourceDefinition, { metadataOnly: true, signal });
}

/** Upstream would never finish a storage change, and its versions would stay read-only. */
export function refuseStorageChanges(crds: readonly CustomResourceDefinition[]): void {
  const names = crds.filter((crd) => crdStateOf(crd).pending).map(({ metadata }) => metadata.name);
  if (names.length === 0) return;
  throw new RunError(
    'REFUSED',
    `An upgrade is still changing how these CRDs are stored, which upstream OLM cannot finish: ${names.join(', ')}. ` +
      'Wait for it to succeed, or undo it with "olm-run rollback". Nothing was changed.',
  );
}

/**
 * Upstream would leave the exemption for a webhook's own pod in place after that has started. It
 * stays only for an operator that is still down, whose pod could not start without it.
 */
export async function endWebhookExemptions(task: ClusterTask): Promise<void> {
  const { client, signal } = task;
  for (const type of [kinds.ValidatingWebhookConfiguration, kinds.MutatingWebhookConfiguration]) {
    const options = { labelSelector: LABELS.owner, signal };
    for (const { metadata, webhooks = [] } of await client.list<Configuration>(type, options)) {
      const patch = webhooks.flatMap(({ matchConditions = [] }, index) => {
        const at = matchConditions.findIndex(({ name }) => name === EXEMPTION);
        return at < 0 ? [] : [{ op: 'remove', path: `/webhooks/${index}/matchConditions/${at}` }];
      });
      const owner = labelledOwner(metadata, kinds.ClusterServiceVersion.kind);
      if (patch.length === 0 || !owner) continue;
      const csv = await client.get(kinds.ClusterServiceVersion, owner, { signal });
      if (csv?.status?.phase === 'Succeeded') {
        await client.patch(type, metadata, patch, { strategy: 'json', signal });
      } else {
        task.warn(
          `${type.kind} ${metadata.name} passes over the pods of ${owner.name}, so that they can start. ` +
            `Once they run, remove its match condition ${EXEMPTION}.`,
        );
      }
    }
  }
}

interface Configuration extends KubeObject {
  readonly webhooks?: readonly { readonly matchConditions?: readonly { name: string }[] }[];
}
