import type { ClusterServiceVersion, CustomResourceDefinition } from '@olm-ts/api';
import { crdOwnerOf } from '@olm-ts/installer/internal';
import { isForeignCrd } from '@olm-ts/tenancy';
import { readCrd } from '../crd/access.ts';
import { applyCrd, planCrd } from '../crd/apply-crd.ts';
import { finishCrd } from '../crd/finish-crd.ts';
import { satisfies } from '../runtime/index.ts';
import type { Outcome, Writer } from './write-object.ts';

export async function writeCrd(
  writer: Writer,
  crd: CustomResourceDefinition,
  csv: ClusterServiceVersion | undefined,
): Promise<Outcome> {
  const { namespace, client, installer, dryRun, onWarning } = writer;
  const { name } = crd.metadata;
  const owner = csv && crdOwnerOf(csv, name, namespace);
  const needsOwnRights = installer !== client && isForeignCrd(name, await readCrd(writer, name));
  if (needsOwnRights) {
    const { live, crd: next } = await planCrd(writer, crd, owner);
    if (live && satisfies({ ...next, metadata: { name } }, live)) return 'Present';
  }
  const author = needsOwnRights ? installer : client;
  const outcome = await applyCrd(writer, crd, owner, { author, dryRun, onWarning });
  // A CSV finishes the changes to the CRDs that it declares. Nobody would come back for another.
  const isUndeclared = !owner?.uses.length;
  if (outcome === 'updated' && isUndeclared && !dryRun && !(await finishCrd(writer, name, owner)))
    throw new Error(
      `the objects of ${name} cannot be migrated yet: see its olm.crd-state annotation`,
    );
  return outcome === 'created' ? 'Created' : 'Present';
}
