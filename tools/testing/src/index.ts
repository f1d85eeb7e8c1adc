export * from './catalogs.ts';
export * from './objects.ts';
export * from './olm-cluster.ts';
