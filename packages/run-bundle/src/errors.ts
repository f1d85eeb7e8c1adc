import { keyOf } from '@olm-ts/api';
import type { Diagnosis } from '@olm-ts/diagnosis';

export type RunErrorCode =
  | 'INVALID_OPTION'
  | 'NAMESPACE_NOT_FOUND'
  | 'PERMISSION_DENIED'
  | 'INSTALL_MODE'
  | 'OPERATOR_GROUP'
  | 'ALREADY_INSTALLED'
  | 'NOT_INSTALLED'
  | 'NOT_REMOVED'
  | 'NOT_UPGRADABLE'
  | 'NOT_RESOLVABLE'
  | 'REFUSED'
  | 'TOO_LARGE_FOR_UPSTREAM'
  | 'NO_WAITING_PLAN'
  | 'INSTALL_FAILED'
  | 'KUBERNETES_TOO_OLD'
  | 'OTHER_OLM'
  | 'OLM_NOT_READY'
  | 'TIMEOUT';

/** A diagnosis, with the last lines that the container at fault wrote. */
export interface DiagnosisWithLog extends Diagnosis {
  readonly log?: readonly string[];
}

/** A command could not do its job. The message gives the cause and the way out. */
export class RunError extends Error {
  override readonly name = 'RunError';
  readonly code: RunErrorCode;
  readonly diagnosis: DiagnosisWithLog | undefined;

  constructor(code: RunErrorCode, message: string, diagnosis?: DiagnosisWithLog) {
    super(message);
    this.code = code;
    this.diagnosis = diagnosis;
  }
}

/** The caller gave an option or an argument that cannot be used. */
export function invalidOption(message: string): RunError {
  return new RunError('INVALID_OPTION', message);
}

const LABEL_WIDTH = 11;

/** A diagnosis as labelled lines: stage, object, cause, log and way out. */
export function formatDiagnosis(diagnosis: DiagnosisWithLog): string {
  const { stage, object, cause, reason, remedy, log = [] } = diagnosis;
  const fields = {
    Stage: `${stage} (${reason})`,
    Object: `${object.kind} ${keyOf(object)}`,
    Cause: cause,
    Log: log.join('\n'),
    'Way out': remedy,
  };
  return Object.entries(fields)
    .filter(([, text]) => text !== '')
    .map(([label, text]) => {
      const indented = text.replaceAll('\n', `\n${' '.repeat(LABEL_WIDTH)}`);
      return `  ${label}:`.padEnd(LABEL_WIDTH) + indented;
    })
    .join('\n');
}
