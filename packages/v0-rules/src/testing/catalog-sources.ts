import { kinds, typeMeta } from '@olm-ts/api';

export const IMAGE = 'r.test/catalog:latest';

/** An image CatalogSource in the namespace `team`, unless the arguments say otherwise. */
export function catalogSource(spec = {}, metadata = {}) {
  return {
    ...typeMeta(kinds.CatalogSource),
    metadata: { name: 'catalog', namespace: 'team', uid: 'source-uid', generation: 1, ...metadata },
    spec: { sourceType: 'grpc', image: IMAGE, ...spec },
  };
}

export const polling = (interval: string) => ({ updateStrategy: { registryPoll: { interval } } });
