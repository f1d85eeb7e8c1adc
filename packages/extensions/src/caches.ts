import { v1Kinds } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';

export const clusterCatalogCache = defineCache(v1Kinds.ClusterCatalog, { share: 'unlimited' });
export const extensionCache = defineCache(v1Kinds.ClusterExtension, { share: 'unlimited' });
