import { kinds, type ClusterServiceVersion, type CustomResourceDefinition } from '@olm-ts/api';
import { placeCrd, withoutGoneCsvs } from '@olm-ts/installer/internal';
import { isForeignCrd } from '@olm-ts/tenancy';
import { ensureObject, satisfies } from '../runtime/index.ts';
import type { Outcome, Writer } from './write-object.ts';

export async function writeCrd(
  writer: Writer,
  crd: CustomResourceDefinition,
  csv: ClusterServiceVersion | undefined,
): Promise<Outcome> {
  const { client, installer, csvExists, dryRun, onWarning, signal } = writer;
  const type = kinds.CustomResourceDefinition;
  const found = await client.get(type, crd.metadata, { signal });
  const live = found && withoutGoneCsvs(found, csvExists);
  const options = { live, mayAdopt: () => true, dryRun, onWarning, signal };
  const desired = placeCrd(crd, csv, live);
  const needsOwnRights = installer !== client && isForeignCrd(crd.metadata.name, found);
  if (
    needsOwnRights &&
    live &&
    satisfies({ ...desired, metadata: { name: crd.metadata.name } }, live)
  )
    return 'Present';
  const { outcome } = await ensureObject(
    needsOwnRights ? installer : client,
    type,
    desired,
    options,
  );
  return outcome === 'created' ? 'Created' : 'Present';
}
