export { diagnoseCatalog } from './catalog.ts';
export { diagnose, diagnoseUnplanned } from './diagnose.ts';
export {
  describeDiagnosis,
  type Diagnosis,
  type Observed,
  type Stage,
  type Workloads,
} from './diagnosis.ts';
export { diagnoseDeployment } from './workloads.ts';
export { awaitsApproval, awaitsItsTime } from './install-plan.ts';
export { diagnoseOutput, diagnosePods } from './pods.ts';
export { diagnoseCsv } from './csv.ts';
export { diagnoseResolution, diagnoseUnpacking, raisedOn } from './resolution.ts';
