// Nothing here loads zod. The schemas are in `@olm-ts/api/schemas`, the CRDs in `@olm-ts/api/crds`.
export type * from './built-in-types.ts';
export type * from './catalog-entry.ts';
export * from './conditions.ts';
export * from './csv.ts';
export * from './duration.ts';
export * from './json.ts';
export * from './kinds.ts';
export * from './limits.ts';
export * from './names.ts';
export * from './object.ts';
export * from './ownership.ts';
export type * from './schemas/types.ts';
export * from './selectors/index.ts';
export * from './versions/index.ts';
