export type { ClusterOptions } from '../cluster/cluster-task.ts';
export { formatDiagnosis, RunError, type DiagnosisWithLog } from '../errors.ts';
export { convert, type Conversion, type ConvertOptions } from '../convert/convert.ts';
export { approve, type Approval } from './approve.ts';
export {
  diffUpgrade,
  type ChangedObject,
  type CrdChange,
  type DiffOptions,
  type OperatorChange,
  type UpgradeDiff,
} from './diff.ts';
export { explain, explainAll, type Explanation } from './explain.ts';
export { listOperators, type ListedOperator, type ListOptions } from './list.ts';
export { permissionsFor, type Permissions, type PermissionsOptions } from './permissions.ts';
export type { FieldChange, Grant, Power } from '@olm-ts/installer';
export type { Notice } from './standing.ts';
export { reportCopies, type CopiesReport } from '../copies/report-copies.ts';
export { rollback, type Rollback, type RollbackOptions } from './rollback.ts';
