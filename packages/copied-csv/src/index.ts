export {
  chooseDetail,
  consoleCopyBytes,
  detailCondition,
  isConsoleCrd,
  lastDetailOf,
  type DetailChoice,
} from './choose-detail.ts';
export {
  measureCopies,
  type CopyCost,
  type CopyCosts,
  type OperatorCopyCost,
} from './copy-cost.ts';
export { copyOf, type CopyDetail } from './copy-of.ts';
export {
  admissionRecord,
  fingerprintOf,
  hasContent,
  knownCopy,
  originalKeyOf,
  type Fingerprint,
  type KnownCopy,
} from './fingerprint.ts';
export { NOTICE_REASON, planNotice } from './notice.ts';
export { announcedOperators, globalOperatorsOf, operatorsServing } from './operators-serving.ts';
export { phaseDelayMs, planCopies, type CopyPlan } from './plan-copies.ts';
export { planCopy, type CopySlot, type CopySource, type CopyWrite } from './plan-copy.ts';
export {
  copySettingsOf,
  copyTargets,
  disabledCopiesCondition,
  namespaceFilter,
  OLM_CONFIG_NAME,
  PROTECTED_NAMESPACES_ANNOTATION,
  protectedNamespacesOf,
  selectorProblem,
} from './settings.ts';
