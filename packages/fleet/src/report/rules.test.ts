import { csv } from '@olm-ts/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { breakagesOf } from './breakages.ts';
import { gateFailures } from './findings.ts';
import { reportAsHtml } from './html.ts';
import { privilegeFindings } from './privileges.ts';
import { subjectOfExtension } from './subjects.ts';
import { versionFindings } from './versions.ts';

const channel = (name, versions, more = {}) => ({
  name,
  entries: versions.map((version) => ({ name: `app.v${version}`, version })),
  ...more,
});
const offer = (channels, more = {}) => ({
  name: 'app',
  defaultChannel: 'stable',
  channels,
  ...more,
});
const stable = (...versions) => channel('stable', versions);

// prettier-ignore
test.each([
  { name: 'at the head', read: [offer([stable('1.0.0', '1.9.0')])], found: [] },
  { name: 'behind', read: [offer([stable('1.9.0', '1.10.0')])], found: ['outdated 1.10.0'] },
  { name: 'behind only a preview', read: [offer([stable('1.9.0'), channel('beta', ['2.0.0'])])], found: [] },
  { name: 'at the end of an old channel', channels: ['old'], read: [offer([stable('2.0.0'), channel('old', ['1.9.0'])])], found: ['outdated 2.0.0'] },
  { name: 'dropped', read: [offer([stable('2.0.0')])], found: ['orphaned', 'outdated 2.0.0'] },
  { name: 'in a channel that is gone', channels: ['old'], read: [offer([stable('1.9.0')])], found: ['orphaned'] },
  { name: 'in no catalog', read: [], found: ['orphaned'] },
  { name: 'in a catalog that is down', read: [new Error('down')], found: ['orphaned?', 'outdated?'] },
  { name: 'deprecated', read: [offer([channel('stable', ['1.9.0'], { deprecation: 'Move.' })])], found: ['deprecated'] },
  { name: 'beside a deprecated channel', read: [offer([stable('1.9.0'), channel('old', ['1.9.0'], { deprecation: 'Move.' })])], found: [] },
])('an operator $name has $found', ({ channels = 'default', read, found }) => {
  const subject = { package: 'app', bundle: 'app.v1.9.0', version: '1.9.0', channels, findings: [] };
  const brief = ({ type, unchecked, mendedBy }) => `${type}${unchecked ? '?' : ''} ${mendedBy ?? ''}`.trim();
  expect(versionFindings(subject, read).map(brief)).toEqual(found);
});

// prettier-ignore
test.each([
  { rule: { apiGroups: ['*'], resources: ['*'], verbs: ['*'] }, may: 'do everything' },
  { rule: { apiGroups: [''], resources: ['secrets'], verbs: ['list'] }, may: 'read every Secret' },
  { rule: { apiGroups: ['rbac.authorization.k8s.io'], resources: ['*'], verbs: ['*'] }, may: 'grant any right' },
  { rule: { apiGroups: [''], resources: ['secrets'], verbs: ['get'], resourceNames: ['own'] } },
  { rule: { apiGroups: ['example.test'], resources: ['*'], verbs: ['*'] } },
])('an account with $rule may $may', ({ rule, may }) => {
  const subjects = [{ kind: 'ServiceAccount', name: 'app', namespace: 'demo' }];
  const rbac = { bindings: () => [{ metadata: {}, subjects, roleRef: { name: 'role' } }], rules: () => [rule] };
  const messages = privilegeFindings({ accounts: ['app', 'other'], namespace: 'demo' }, rbac).map((it) => it.message);
  expect(messages).toEqual(may ? [`Across the cluster, ServiceAccount app may ${may}.`] : []);
});

const budget = {
  apiVersion: 'policy/v1beta1',
  kind: 'PodDisruptionBudget',
  metadata: { name: 'web' },
};
const maxOpenShift = (value) => JSON.stringify([{ type: 'olm.maxOpenShiftVersion', value }]);

// prettier-ignore
test.each([
  { manifests: [budget], from: 24, to: 25, says: /PodDisruptionBudget web needs policy\/v1beta1, which 1.25 removes/ },
  { manifests: [budget], from: 23, to: 24 },
  { manifests: [budget], from: 30, to: 31 },
  { annotations: { 'olm.properties': maxOpenShift('4.20') }, from: 33, to: 34, says: /OpenShift 4.20, or 1.33/ },
  { annotations: { 'olm.properties': maxOpenShift('4.20') }, from: 32, to: 33 },
  { annotations: { 'olm.properties': maxOpenShift(4.8) }, from: 21, to: 22, says: /OpenShift 4.8/ },
  { annotations: { 'olm.properties': '[{' }, from: 21, to: 22 },
  { annotations: { 'operatorhub.io/ui-metadata-max-k8s-version': '1.21' }, from: 21, to: 22, says: /Kubernetes 1.21/ },
])('from 1.$from to 1.$to, a bundle breaks by $says', ({ manifests = [], annotations, says, ...upgrade }) => {
  const found = breakagesOf({ csv: csv('app', '1.0.0', { annotations }), manifests }, upgrade);
  expect(found).toEqual(says ? [expect.stringMatching(says)] : []);
});

const reportWith = (text, finding = {}) => {
  const findings = [{ type: 'held', message: text, ...finding }];
  const operators = [{ kind: text, name: text, namespace: text, version: text, findings }];
  const clusters = [{ name: text, kubernetes: text, operators }];
  return { time: text, upgradeTo: text, clusters };
};

test('a gate fails on its findings, on what it could not check, and on a cluster that it could not read', () => {
  expect(gateFailures(reportWith('a'), ['failing'])).toEqual([]);
  expect(gateFailures(reportWith('a'), ['held'])).toEqual(['held: 1']);
  expect(gateFailures(reportWith('a', { unchecked: true }), ['held'])).toEqual([
    'not checked for held: 1',
  ]);
  const unread = { clusters: [{ name: 'prod', error: 'down', operators: [] }] };
  expect(gateFailures(unread, [])).toEqual(['prod could not be read']);
});

test('no text changes the markup of the page', () => {
  const markupOf = (text) => reportAsHtml(reportWith(text)).replace(/[^<>"']/g, '');
  const piece = fc.constantFrom('<script>', '</td>', '"', "'", '<!--', '&lt;', '\\', '${a}', 'a');
  fc.assert(
    fc.property(
      fc.array(piece, { minLength: 1 }),
      (pieces) => markupOf(pieces.join('')) === markupOf('a'),
    ),
    { seed: 1 },
  );
});

test('an extension with a bad selector is reported, with no catalog', () => {
  const selector = { matchExpressions: [{ key: 'tier', operator: 'Like' }] };
  const extension = { metadata: { name: 'app' }, spec: { source: { catalog: { selector } } } };
  expect(
    subjectOfExtension(extension, [{ metadata: { name: 'all' }, spec: {} }], []),
  ).toMatchObject({
    catalogs: [],
    findings: [{ type: 'failing' }],
  });
});
