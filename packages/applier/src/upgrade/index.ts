export {
  compareUpgrade,
  type ChangedObject,
  type CompareOptions,
  type CrdChange,
  type OperatorChange,
} from './compare.ts';
export type { Upgrade } from './sides.ts';
