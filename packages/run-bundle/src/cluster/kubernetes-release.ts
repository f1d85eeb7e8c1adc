import { whyUnsupported } from '@olm-ts/api';
import { RunError } from '../errors.ts';
import type { Connection } from './cluster-task.ts';

/** Refuses a cluster that is too old for our engine. Call it before the first write. */
export async function checkKubernetes({ client, signal }: Connection): Promise<void> {
  const why = whyUnsupported((await client.serverVersion({ signal })).gitVersion);
  if (why) throw new RunError('KUBERNETES_TOO_OLD', why);
}
