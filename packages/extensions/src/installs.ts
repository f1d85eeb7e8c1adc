import { kinds, type KubeObject } from '@olm-ts/api';
import type { CacheDefinition } from '@olm-ts/controller-kit';
import type { OtherInstall } from '@olm-ts/lifecycle';
import { COMPONENT_CACHES, crdCache } from '@olm-ts/lifecycle/shared';
import { claimOfLabels, claimOfRecord, operatorOfRecord } from '@olm-ts/v1-rules';
import { extensionCache } from './caches.ts';
import type { Context } from './context.ts';
import { recordName } from './records.ts';

/** What each extension holds, or is about to record. No other install of either API may take it. */
export function extensionInstalls(context: Context): (OtherInstall & { name: string })[] {
  const { records, settings } = context;
  const apis = () => [
    ...context.peek(crdCache).list(),
    ...COMPONENT_CACHES.filter(({ type }) => type.kind === kinds.APIService.kind).flatMap((cache) =>
      context.peek(cache as CacheDefinition<KubeObject>).list(),
    ),
  ];
  const installed = context
    .peek(extensionCache)
    .list()
    .flatMap((extension) => {
      const { name } = extension.metadata;
      const record = records.get(recordName(name, settings.namespace))?.record;
      if (!record)
        return extension.status?.install ? { name, claim: claimOfLabels(extension, apis()) } : [];
      const { watchNamespace } = record.current.config;
      const operator = operatorOfRecord(name, record);
      return { name, claim: claimOfRecord(name, record), operator, watchNamespace };
    });
  return [...[...context.claims].map(([name, claim]) => ({ name, claim })), ...installed];
}
