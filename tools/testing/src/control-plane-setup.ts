import { findBinaries } from '@olm-ts/sandbox';

/** Installs what the cluster tests need before any starts, so that a missing program fails once. */
export default async function setup() {
  await findBinaries({
    controllerManager: true,
    onProgress: ({ message }) => console.error(message),
  });
}
