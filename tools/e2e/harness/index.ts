export * from './cluster.ts';
export * from './content.ts';
export * from './registry.ts';
export * from './release.ts';
export * from './run.ts';
