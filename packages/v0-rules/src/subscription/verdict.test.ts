import { resolve } from '@olm-ts/resolver';
import { expect, test } from 'vitest';
import { draftPlan } from '../plan/draft-plan.ts';
import { catalog, installedCsv, NOW, subscription, viewOf } from '../testing/namespace.ts';
import { keepsOpenPlans, replacePlans } from './open-plans.ts';
import { subscriptionStatus } from './status.ts';
import { judgeGroup } from './verdict.ts';

async function judge(objects) {
  const view = viewOf(objects);
  const [group] = (await resolve(view.request)).groups;
  return { view, judgement: judgeGroup(view, group) };
}

async function statusOf({ planning = [], ...objects }) {
  const { view, judgement } = await judge(objects);
  const [progress] = view.progress;
  const verdict = judgement.verdictFor(progress, planning);
  return subscriptionStatus(progress, { view, verdict, deployments: [] }, NOW);
}

const one = (fields) => ({ subscriptions: [subscription(fields)] });
const loading = { catalogs: [{ source: catalog().source }] };
const running = { csvs: [installedCsv('app.v2')] };
const MANUAL = { installPlanApproval: 'Manual' };

// prettier-ignore
test.each([
  { name: 'its catalog loads', ...loading, want: ['CatalogPending', 'Ready False Resolving'] },
  { name: 'its package is missing', catalogs: [catalog(['other.v1'])], want: ['ResolutionFailed', 'Ready False PackageNotFound'] },
  { name: 'its catalog is hidden', catalogs: [], want: ['CatalogSourcesUnhealthy', 'ResolutionFailed', 'Ready False CatalogSourceNotFound'] },
  { name: 'its bundle is on the way', planning: [{ status: 'pending', message: 'pulling' }], want: ['BundleUnpacking', 'Ready False BundleUnpacking'] },
  { name: 'one of its bundles fails', planning: [{ status: 'pending' }, { status: 'failed', message: 'no' }], want: ['BundleUnpackFailed', 'Ready False BundleUnpackFailed'] },
  { name: 'its plan cannot be written', planning: new Error('no'), want: ['BundleUnpackFailed', 'Ready False BundleUnpackFailed'] },
  { name: 'it runs the latest version', ...running, want: ['Ready True InstallSucceeded'] },
  { name: 'it runs, and is not resolved yet', ...running, ...loading, want: ['Ready False Resolving'] },
  { name: 'a later version is out of range', csvs: [installedCsv()], ...one({ spec: { version: '1' } }), want: ['UpgradeHeld', 'Ready True InstallSucceeded'] },
])('a Subscription reports that $name', async ({ want, ...objects }) => {
  const { conditions } = await statusOf(objects);
  const shown = conditions.flatMap(({ type, status, reason }) =>
    type === 'Ready' ? `Ready ${status} ${reason}` : status === 'True' ? type : []);
  expect(shown).toEqual(want);
});

test.each([
  ['a ready Subscription', running],
  ['one that cannot resolve', { catalogs: [catalog(['other.v1'])] }],
])('a restart, while catalogs load, does not change %s', async (_, objects) => {
  const status = await statusOf(objects);
  expect(await statusOf({ ...objects, ...loading, ...one({ status }) })).toEqual(status);
});

test('Ready names the fault of a package that its catalog could not load', async () => {
  const problems = [{ package: 'app', file: 'app.json', message: 'no channel' }];
  const { conditions } = await statusOf({ catalogs: [catalog(['other.v1'], problems)] });
  expect(conditions.at(-1).message).toMatch(/olm\/catalog is broken at .*no channel/);
});

test('a failure is news only until it is reported', async () => {
  const status = await statusOf({ catalogs: [] });
  expect((await judge({ catalogs: [] })).judgement.newFailure).toMatch(/no operators found/);
  expect((await judge({ catalogs: [], ...one({ status }) })).judgement.newFailure).toBeUndefined();
});

test.each([
  ['an Automatic install', {}, false],
  ['a Manual install', one({ spec: MANUAL }), true],
  ['a rollback', { ...running, ...one({ spec: { version: '1.0.0' } }) }, true],
  ['a deleted Subscription', one({ metadata: { deletionTimestamp: 'now' } }), undefined],
])('the plan for %s needs approval, or not', async (_, objects, want) => {
  expect((await judge(objects)).judgement?.request.manual).toBe(want);
});

// prettier-ignore
test.each([
  { name: 'keeps the plan that it would make', want: [] },
  { name: 'keeps a plan under review, though the catalog moves on', catalogs: [catalog(['app.v3'])], want: 'kept' },
  { name: 'replaces that plan once the Subscription is edited', ...one({ spec: { ...MANUAL, version: '1' } }), want: ['retire', 'create'] },
  { name: 'retires it once nothing is to be installed', ...running, want: ['retire'] },
  { name: 'keeps a failed plan beside its successor', status: { phase: 'Failed', plan: [{}] }, catalogs: [catalog(['app.v3'])], want: ['create'] },
  { name: 'finishes a plan that has no status', status: null, want: ['finish'] },
])('planning $name', async ({ want, status, ...objects }) => {
  const manual = one({ spec: MANUAL });
  const plan = draftPlan((await judge(manual)).judgement.request, [], 1);
  const waiting = { phase: 'RequiresApproval', plan: [{}] };
  const plans = [{ ...plan, status: status === undefined ? waiting : status }];
  const { members, request } = (await judge({ ...manual, plans, ...objects })).judgement;
  const { retire, create, unfinished } = replacePlans(members, request, []);
  const writes = [...retire.map(() => 'retire'), ...(create ? [unfinished ? 'finish' : 'create'] : [])];
  expect(keepsOpenPlans(members, request) ? 'kept' : writes).toEqual(want);
});
