import { toError } from '@olm-ts/kube';

/** Lets every write end, and resolves with the failures in the order given. */
export async function failuresOf(writes: readonly Promise<unknown>[]): Promise<Error[]> {
  const results = await Promise.allSettled(writes);
  return results.flatMap((result) => (result.status === 'rejected' ? toError(result.reason) : []));
}

/** Lets every write end, and reports the first failure in the order given, so it is always the same. */
export async function together(writes: readonly Promise<unknown>[]): Promise<void> {
  const [failure] = await failuresOf(writes);
  if (failure) throw failure;
}
