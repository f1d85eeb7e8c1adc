export type { Difference } from './compare.ts';
export { diff, type DiffOptions } from './diff.ts';
export { recordFields } from './field-record.ts';
export { merge, type Merged } from './merge.ts';
export type { MergeOptions } from './ownership.ts';
export { equalQuantities } from './quantity.ts';
