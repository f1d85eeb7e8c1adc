export const IMAGE = 'r.test/catalog:latest';

/** An image catalog in the namespace `team`, unless the arguments say otherwise. */
export function contentSource({ name = 'catalog', annotations = undefined, ...changes } = {}) {
  const metadata = { name, uid: 'source-uid', annotations };
  return {
    owner: { apiVersion: 'example.test/v1', kind: 'Shelf', metadata },
    name,
    namespace: 'team',
    location: { type: 'image', image: IMAGE },
    pullSecrets: [],
    pod: {},
    ...changes,
  };
}
