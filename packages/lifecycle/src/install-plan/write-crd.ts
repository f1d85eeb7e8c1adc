import { kinds, type ClusterServiceVersion, type CustomResourceDefinition } from '@olm-ts/api';
import { placeCrd, withoutGoneCsvs } from '@olm-ts/installer/internal';
import { isForeignCrd } from '@olm-ts/tenancy';
import { satisfies } from '../runtime/index.ts';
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
  const options = { dryRun, onWarning, signal };
  const desired = placeCrd(crd, csv, live);
  const needsOwnRights = installer !== client && isForeignCrd(crd.metadata.name, found);
  if (
    needsOwnRights &&
    live &&
    satisfies({ ...desired, metadata: { name: crd.metadata.name } }, live)
  )
    return 'Present';
  const author = needsOwnRights ? installer : client;
  if (!live) {
    await author.create(desired, options);
    return 'Created';
  }
  if (satisfies(desired, live)) return 'Present';
  // Several installs write one CRD, and each keeps the others' labels and annotations.
  const labels = { ...live.metadata.labels, ...desired.metadata.labels };
  const annotations = { ...live.metadata.annotations, ...desired.metadata.annotations };
  await author.update({ ...desired, metadata: { ...live.metadata, labels, annotations } }, options);
  return 'Present';
}
