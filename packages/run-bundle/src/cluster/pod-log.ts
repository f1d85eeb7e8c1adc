import { diagnoseOutput, type Diagnosis } from '@olm-ts/diagnosis';
import type { KubeClient } from '@olm-ts/kube';
import type { DiagnosisWithLog } from '../errors.ts';

const LINES = 10;
const LONGEST_LINE = 400;
/** This also runs after a timeout, which it must not prolong by much. */
const PATIENCE_MS = 1500;

/** Adds the end of the log of the container at fault, where there is one to be had. */
export async function withLog(client: KubeClient, diagnosis: Diagnosis): Promise<DiagnosisWithLog> {
  const { object, container } = diagnosis;
  if (container === undefined) return diagnosis;
  const text = await client
    .request<unknown>({
      method: 'GET',
      path: `/api/v1/namespaces/${object.namespace}/pods/${object.name}/log`,
      query: { container, tailLines: String(LINES) },
      signal: AbortSignal.timeout(PATIENCE_MS),
    })
    .catch(() => undefined);
  if (typeof text !== 'string' || text.trim() === '') return diagnosis;
  const lines = text.trimEnd().split('\n');
  const log = lines.map((line) => line.slice(0, LONGEST_LINE));
  return { ...diagnosis, ...(diagnosis.reason === 'CrashLoop' && diagnoseOutput(text)), log };
}
