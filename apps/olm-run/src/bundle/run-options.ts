import type { RunOptions } from '@olm-ts/run-bundle';
import { pullOptionsOf } from '../flags.ts';
import type { BundleFlags } from './flags.ts';

const PLAIN_OPM = /\/opm(?:[:@][^/]*)?$/;

export function runOptionsOf(flags: BundleFlags): Omit<RunOptions, 'client'> {
  // To operator-sdk, opm's own image means an empty catalog that is served by that image.
  const opmAsIndex = flags.indexImage?.match(PLAIN_OPM) ? flags.indexImage : undefined;
  return {
    namespace: flags.namespace,
    installMode: flags.installMode,
    createNamespace: flags.createNamespace,
    force: flags.force,
    home: flags.olm,
    index: opmAsIndex ? undefined : flags.indexImage,
    pull: pullOptionsOf(flags),
    timeoutMs: flags.timeout,
    server: {
      opmImage: flags.opmImage ?? opmAsIndex,
      decompressionImage: flags.decompressionImage,
      imagePullPolicy: flags.imagePullPolicy,
      pullSecret: flags.pullSecretName,
      serviceAccount: flags.serviceAccount,
    },
  };
}
