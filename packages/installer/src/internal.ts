// What the reconcilers of `@olm-ts/lifecycle` call. It may change in any release.
export * from './csv/index.ts';
export * from './crd/index.ts';
export * from './plan/index.ts';
export * from './subscription/index.ts';
export * from './catalog-source/index.ts';
export * from './removal/index.ts';
export * from './upgrade/index.ts';
