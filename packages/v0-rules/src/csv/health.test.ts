import { csvObjects, lineageOf } from '@olm-ts/installer';
import { appCsv, NOW, viewOf, webhook } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { assessCsv, awaitsOnlyCrds, recheckAt } from './assess.ts';
import { installOf } from './install.ts';

const source = appCsv('app.v1', { webhookdefinitions: [webhook()] });
const rotateAt = new Date('2031-01-01');
const AVAILABLE = { type: 'Available', status: 'True' };
const STALLED = { type: 'Progressing', reason: 'ProgressDeadlineExceeded' };

function assess({ status = {}, without = '', config = undefined }) {
  const objects = csvObjects(source).filter(({ kind }) => kind !== without);
  for (const deployment of objects.filter(({ kind }) => kind === 'Deployment')) {
    deployment.metadata.generation = 2;
    deployment.status = { observedGeneration: 2, conditions: [AVAILABLE], ...status };
  }
  const certificate = () => (without === 'Secret' ? undefined : { ca: '', rotateAt });
  const install = installOf(source, lineageOf(source, []), { config });
  return assessCsv(install, viewOf(objects, { certificate }), NOW);
}

test.each([
  [{}, 'healthy'],
  [{ without: 'Secret' }, 'uncertified'],
  [{ without: 'Deployment' }, 'missing'],
  [{ without: 'ValidatingWebhookConfiguration' }, 'missing'],
  [{ status: { conditions: [] } }, 'unavailable'],
  [{ status: { replicas: 2, updatedReplicas: 1 } }, 'rolling'],
  [{ status: { replicas: 1, updatedReplicas: 1 } }, 'rolling'],
  [{ status: { replicas: 1, updatedReplicas: 1, availableReplicas: 1 } }, 'healthy'],
  [{ status: { conditions: [AVAILABLE, STALLED] } }, 'stalled'],
  [{ status: { conditions: [AVAILABLE, STALLED], observedGeneration: 1 } }, 'rolling'],
  [{ status: { conditions: [STALLED] }, config: { nodeSelector: { a: 'b' } } }, 'stale'],
])('%j is %s', (cluster, state) => {
  expect(assess(cluster).health.state).toBe(state);
});

test.each([
  ['Succeeded', rotateAt],
  ['Installing', new Date('2030-01-01T00:05:00Z')],
])('a CSV that is %s sleeps until its next deadline', (phase, want) => {
  const status = { phase, lastTransitionTime: NOW.toISOString() };
  expect(recheckAt(source, status, assess({}))).toEqual(want);
});

test.each([
  ['Pending', ['CustomResourceDefinition'], true],
  ['Pending', ['CustomResourceDefinition', 'ServiceAccount'], false],
  ['Pending', [], false],
  ['Failed', ['CustomResourceDefinition'], false],
])('a CSV that is %s and lacks %j awaits only CRDs: %s', (phase, lacking, want) => {
  const unmet = lacking.map((kind) => ({ kind, status: 'NotPresent' }));
  const requirements = [{ kind: 'APIService', status: 'Present' }, ...unmet];
  expect(awaitsOnlyCrds({ phase }, { requirements })).toBe(want);
});
