import type { ClusterServiceVersion, CustomResourceDefinition } from '@olm-ts/api';
import { crdOwnerOf } from '@olm-ts/installer';
import { applyCrd } from './crd/apply-crd.ts';
import { finishCrd } from './crd/finish-crd.ts';
import type { Outcome, Writer } from './write-object.ts';

export async function writeCrd(
  writer: Writer,
  crd: CustomResourceDefinition,
  csv: ClusterServiceVersion | undefined,
  resolving: string,
): Promise<Outcome> {
  const { namespace, client, installer, dryRun, onWarning } = writer;
  const { name } = crd.metadata;
  const owner = csv && crdOwnerOf(csv, name, namespace);
  const comesWithCsv = csv?.metadata.name === resolving;
  const origin = (comesWithCsv ? writer.originOf?.(resolving) : undefined) ?? { namespace };
  const claim = { origin, isScoped: installer !== client };
  const outcome = await applyCrd(writer, crd, owner, { claim, installer, dryRun, onWarning });
  // A CSV finishes the changes to the CRDs that it declares. Nobody would come back for another.
  const isUndeclared = !owner?.uses.length;
  if (outcome === 'updated' && isUndeclared && !dryRun && !(await finishCrd(writer, name, owner)))
    throw new Error(
      `the objects of ${name} cannot be migrated yet: see its olm.crd-state annotation`,
    );
  return outcome === 'created' ? 'Created' : 'Present';
}
