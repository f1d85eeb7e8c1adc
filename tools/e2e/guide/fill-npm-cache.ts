// Runs the guide's first step where there is a network, for a cluster that has none.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeIn, pack, shell } from './guide.ts';

const folder = await mkdtemp(join(tmpdir(), 'olm-guide-'));
try {
  await pack(folder);
  await shell(folder, [codeIn('sh')], { PACKS: folder });
} finally {
  await rm(folder, { recursive: true });
}
