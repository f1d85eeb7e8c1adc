import { findCondition, kinds, typeMeta, v1Kinds } from '@olm-ts/api';
import { csvInstall, renderComponents, splitBundleObjects } from '@olm-ts/installer';
import { bundle } from '@olm-ts/testing/bundles';
import { describe, expect, test } from 'vitest';
import * as rules from './index.ts';

const NOW = new Date('2027-01-01T00:00:00Z');
const minutesLater = (minutes) => new Date(+NOW + minutes * 60_000);

function extension({ version, selector, inline, ...spec } = {}, status = undefined) {
  const source = { sourceType: 'Catalog', catalog: { packageName: 'app', version, selector } };
  const config = inline && { configType: 'Inline', inline };
  return {
    ...typeMeta(v1Kinds.ClusterExtension),
    metadata: { name: 'app', uid: 'uid', generation: 1 },
    spec: { namespace: 'home', source, config, ...spec },
    status,
  };
}
const entry = (version, more = {}) => ({
  ...{ name: `app.v${version}`, package: 'app', channel: 'stable', defaultChannel: 'stable' },
  ...{ version, properties: [], ...more },
});
const catalog = (name, entries, { problem, ...spec } = {}) => ({
  source: { metadata: { name, generation: 1 }, spec },
  catalog: entries && { entries },
  problem,
});
const release = (version, more = {}) => ({
  ...entry(version),
  ...{ catalog: 'a', config: {}, since: NOW.toISOString(), ...more },
});
const recordOf = (current, previous = []) => ({ namespace: 'home', current, previous });
const RECORD = recordOf(release('1.0.0'));
const ONE = catalog('a', [entry('1.0.0')]);
const TWO = catalog('a', [entry('1.0.0'), entry('2.0.0', { replaces: 'app.v1.0.0' })]);

describe('configuration', () => {
  const csvFor = (modes) => ({
    spec: { installModes: modes.split(' ').map((type) => ({ type, supported: true })) },
  });
  const read = (modes, inline) => rules.readConfig(extension({ inline }), csvFor(modes));

  test.each([
    ['AllNamespaces', { watchNamespace: null }, {}],
    ['AllNamespaces SingleNamespace', { watchNamespace: 'b' }, { watchNamespace: 'b' }],
    ['OwnNamespace', { watchNamespace: 'home' }, { watchNamespace: 'home' }],
    ['AllNamespaces', { deploymentConfig: { env: [] } }, { deploymentConfig: { env: [] } }],
  ])('%s takes %j', async (modes, inline, want) => expect(await read(modes, inline)).toEqual(want));

  test.each([
    ['SingleNamespace', undefined, 'required field "watchNamespace" is missing'],
    ['AllNamespaces', { watchNamespace: 'home' }, 'unknown field "watchNamespace"'],
    ['OwnNamespace', { watchNamespace: 'b' }, 'invalid value "b": must be "home"'],
    ['SingleNamespace', { watchNamespace: 'home' }, 'must be different from "home"'],
    ['SingleNamespace', { watchNamespace: 'b-' }, 'field "watchNamespace" must match pattern'],
    ['SingleNamespace', { watchNamespace: 1 }, 'invalid type for field "watchNamespace"'],
    ['MultiNamespace', undefined, 'supports none of the install modes'],
    ['AllNamespaces', { other: 1 }, 'invalid configuration: unknown field "other"'],
    ['AllNamespaces', { deploymentConfig: { envs: [] } }, 'envs'],
    ['AllNamespaces', { deploymentConfig: { env: 'A=b' } }, 'in "deploymentConfig", env'],
  ])('%s refuses %j', (modes, inline, message) =>
    expect(read(modes, inline)).rejects.toMatchObject({
      progress: 'InvalidConfiguration',
      message: expect.stringContaining(message),
    }),
  );
});

test.each([
  ['an upgrade', {}, [TWO], 'offer'],
  ['no catalog', {}, [], 'stay'],
  ['an unavailable catalog', {}, [catalog('a', [], { availabilityMode: 'Unavailable' })], 'stay'],
  ['no catalog, and another version', { version: '2' }, [], 'none'],
  ['a catalog that loads', {}, [TWO, catalog('b')], 'loading'],
  ['a broken catalog', {}, [TWO, catalog('b', undefined, { problem: 'No.' })], 'none'],
  ['a lesser catalog that loads', {}, [TWO, catalog('b', undefined, { priority: -1 })], 'offer'],
])('the target with %s', (_, spec, catalogs, kind) => {
  expect(rules.chooseTarget(extension(spec), RECORD, catalogs).kind).toBe(kind);
});

describe('an extension that has lost its record', () => {
  const lost = (spec) => extension(spec, { install: { bundle: entry('1.0.0') }, conditions: [] });
  const LATER = catalog('a', TWO.catalog.entries.slice(1));

  test.each([
    ['takes back what runs', {}, [TWO], '1.0.0'],
    ['moves on if its spec asks for that', { version: '2' }, [TWO], '2.0.0'],
    ['moves on if no catalog has what runs', {}, [LATER], '2.0.0'],
    ['waits for any that may', {}, [LATER, catalog('b', undefined, { priority: -1 })], undefined],
  ])('%s', (_, spec, catalogs, version) => {
    expect(rules.chooseTarget(lost(spec), undefined, catalogs).entry?.version).toBe(version);
  });

  test('is still subject to its upgrade policy, unlike a first install', () => {
    const isUpgrade = (live, version) => rules.isUpgrade(live, undefined, entry(version));
    expect(['0.9.0', '1.0.0', '2.0.0'].filter((it) => isUpgrade(lost(), it))).toEqual(['2.0.0']);
    expect(isUpgrade(extension(), '2.0.0')).toBe(false);
  });
});

test('an upgrade waits for the one before it, but not for ever and not for a published fix', () => {
  const offerOf = (digest) => ({ from: { catalog: { digest } } });
  const basis = rules.basisOf(extension(), offerOf('a'));
  const record = recordOf(release('1.1.0', { basis }), [release('1.0.0')]);
  const wait = (digest, minutes) =>
    rules.stepWaitMs(extension(), record, offerOf(digest), minutesLater(minutes));
  expect([wait('a', 9), wait('a', 10), wait('b', 0)]).toEqual([60_000, 0, 0]);
});

test('the last release that ran outlasts any number of failed upgrades', () => {
  let record = recordOf(release('1.0.0'));
  for (let minor = 1; minor < 9; minor++)
    record = recordOf(release(`1.${minor}.0`), rules.releasesBeforeNext(record, minor === 1));
  expect(record.previous.map(({ version }) => version)).toEqual([
    '1.7.0',
    '1.6.0',
    '1.5.0',
    '1.0.0',
  ]);
});

describe('status', () => {
  function statusOf(live, catalogs, { state = 'healthy', now = NOW, setback, podRefusal } = {}) {
    const target = rules.chooseTarget(live, RECORD, catalogs);
    const upkeep = { health: { state, message: 'Late' }, podRefusal, skipped: [] };
    const facts = { record: RECORD, catalogs, target, upkeep, setback: setback ?? target.setback };
    return rules.extensionStatus(live, facts, now);
  }
  const reasons = ({ conditions }, ...types) =>
    types.map((type) => findCondition(conditions, type).reason).join(' ');
  const refused = new rules.Setback('UnsafeCrdChange', 'No.');
  const late = { state: 'rolling', now: minutesLater(10) };

  test.each([
    ['runs', {}, [ONE], {}, 'Succeeded Running'],
    ['rolls out', {}, [ONE], { state: 'unavailable' }, 'Succeeded RollingOut'],
    ['has stalled', {}, [ONE], { state: 'stalled' }, 'Succeeded RolloutFailed'],
    [
      'is late',
      { progressDeadlineMinutes: 10 },
      [ONE],
      late,
      'ProgressDeadlineExceeded RollingOut',
    ],
    ['has left its catalog', {}, [catalog('a', [])], {}, 'Retrying Running'],
    ['is outside the range', { version: '3' }, [ONE], {}, 'Retrying ResolutionFailed'],
    [
      'has a bad selector',
      { selector: { matchExpressions: [{ key: 'a', operator: 'in' }] } },
      [ONE],
      {},
      'Blocked Running',
    ],
    ['cannot upgrade', {}, [TWO], { setback: refused }, 'Retrying UnsafeCrdChange'],
  ])('of one that %s', (_, spec, catalogs, more, want) => {
    expect(reasons(statusOf(extension(spec), catalogs, more), 'Progressing', 'Ready')).toBe(want);
  });

  const denied = { setback: new rules.Setback('PermissionDenied', 'No.') };
  test.each([
    [
      {},
      { state: 'unavailable', podRefusal: 'over quota' },
      /Its pods are refused: over quota\. See/,
    ],
    [{ serviceAccount: { name: 'gone' } }, denied, /^No\. Without spec.serviceAccount/],
    [{}, denied, /^No\.$/],
  ])('names the cause and the way out (%#)', (spec, more, want) => {
    const { conditions } = statusOf(extension(spec), [ONE], more);
    expect(findCondition(conditions, 'Ready').message).toMatch(want);
  });

  test.each([
    ['settled', [ONE], {}],
    ['refused', [TWO], { setback: refused }],
  ])('of a %s one stays as it is while its catalog is read again', (_, catalogs, more) => {
    const status = statusOf(extension(), catalogs, more);
    const again = statusOf(extension({}, status), [catalog('a')], { now: minutesLater(1) });
    expect(again).toEqual(status);
  });

  test('tells of the deprecations of the package and the installed bundle alone', () => {
    const deprecations = { channel: 'Not asked for.', bundle: 'Old.' };
    const status = statusOf(extension(), [catalog('a', [entry('1.0.0', { deprecations })])]);
    const types = ['', 'Package', 'Channel', 'Bundle'].map((part) => `${part}Deprecated`);
    expect(reasons(status, ...types)).toBe('Deprecated NotDeprecated NotDeprecated Deprecated');
    expect(reasons(statusOf(extension(), []), 'Deprecated')).toBe('DeprecationStatusUnknown');
  });

  test('of a catalog keeps its content through a failed poll, and is not written while it loads', () => {
    const facts = { resolvedRef: 'a@sha256:1', flaws: [], baseUrl: 'https://a' };
    const status = rules.catalogStatus(ONE.source, facts, NOW);
    const next = (more, spec = {}) =>
      rules.catalogStatus({ ...ONE.source, spec, status }, { ...facts, ...more }, minutesLater(1));
    expect(next({})).toEqual(status);
    expect(next({ resolvedRef: undefined })).toBeUndefined();
    expect(reasons(next({ problem: 'Away.' }), 'Progressing', 'Serving')).toBe(
      'Retrying Available',
    );
    const off = next({}, { availabilityMode: 'Unavailable' });
    expect([reasons(off, 'Serving'), off.urls]).toEqual(['UserSpecifiedUnavailable', undefined]);
  });
});

test("its pods are a Subscription's, but for the OperatorGroup and the OperatorCondition", () => {
  const content = bundle('app');
  const podOf = (install) => renderComponents(install)[0].spec.template;
  const inputs = { config: {}, properties: content.properties, previous: [] };
  const { csv } = splitBundleObjects(content, { namespace: 'home' });
  Object.assign(csv.metadata.annotations, {
    'olm.operatorNamespace': 'home',
    'olm.targetNamespaces': '',
  });
  const ours = podOf(rules.renderExtension(extension(), content, inputs).install);
  expect(ours).toEqual(podOf({ ...csvInstall(csv), env: [] }));
});

describe('a removal', () => {
  const owner = { kind: 'ClusterExtension', name: 'app', namespace: 'home' };
  const labelled = (kind, name) => ({
    labels: { 'olm.owner.kind': kind, 'olm.owner': name, 'olm.owner.namespace': 'home' },
  });
  const claimed = { 'operatorframework.io/installed-alongside-1': 'home/app' };
  const other = { kind: 'ClusterServiceVersion', name: 'live' };

  test.each([
    ['its own', labelled(owner.kind, 'app'), 'take'],
    ["a namesake's", labelled(other.kind, 'app'), 'keep'],
    ["a person's", {}, 'keep'],
    ['one that it shares', { ...labelled('Shared', 'live'), annotations: claimed }, 'keep'],
    ['one that it shared', { ...labelled('Shared', 'gone'), annotations: claimed }, 'take'],
    ['one that others shared', labelled('Shared', 'gone'), 'keep'],
    ['one with two owners', { ownerReferences: [owner, other] }, { ownerReferences: [other] }],
  ])('decides on %s', (_, metadata, fate) => {
    const object = { ...typeMeta(kinds.ClusterRole), metadata: { name: 'role', ...metadata } };
    expect(rules.fateOf(object, owner, ({ name }) => name === 'live')).toEqual(fate);
  });
});
