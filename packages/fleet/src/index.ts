export { gather, type Gathered, type GatherOptions } from './gather/gather.ts';
export {
  FINDING_TYPES,
  gateFailures,
  type ClusterReport,
  type Finding,
  type FindingType,
  type Report,
  type ReportedOperator,
} from './report/findings.ts';
export { reportAsHtml } from './report/html.ts';
export { report, type ReportOptions } from './report/report.ts';
