import { MANAGED, ownerLabels, ownerReferenceTo } from '@olm-ts/api';
import { lineageOf, mayAdopt } from '@olm-ts/installer';
import { appCsv, owning } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { installOf } from './install.ts';
import { crdConflict } from './ownership.ts';

const ours = appCsv('app.v2', {
  replaces: 'app.v1',
  ...owning(),
  metadata: { creationTimestamp: '2' },
});
const old = appCsv('app.v1', owning());
const [running, leaving] = ['Succeeded', 'Replacing'].map((phase) =>
  appCsv(phase, { status: { phase } }),
);
const elsewhere = appCsv('app.v2', { metadata: { namespace: 'other' } });
const referring = (owner) => ({
  metadata: { namespace: 'ns', ownerReferences: [ownerReferenceTo(owner)] },
});
const bound = (namespace) => ({ metadata: {}, subjects: [{ namespace }] });

test.each([
  ['its own', referring(ours), true],
  ["its predecessor's", referring(old), true],
  ["a running CSV's", referring(running), false],
  ["a retiring CSV's", referring(leaving), true],
  ["a deleted CSV's", referring(appCsv('gone')), true],
  ['that of its namesake elsewhere', { metadata: { labels: ownerLabels(elsewhere) } }, false],
  ["another controller's", referring({ kind: 'Helm', metadata: {} }), false],
  ["a person's", { metadata: { namespace: 'ns' } }, false],
  ["OLM's, with its references lost", { metadata: { namespace: 'ns', labels: MANAGED } }, true],
  ['an unlabelled binding to its namespace', bound('ns'), true],
  ['an unlabelled binding to another', bound('other'), false],
])('adopting %s', (_name, live, want) => {
  expect(mayAdopt(installOf(ours, lineageOf(ours, [old, running, leaving])), live)).toBe(want);
});

test.each([
  ['installed', { phase: 'Succeeded' }, '3', true],
  ['older and waiting', undefined, '1', true],
  ['newer and waiting', { phase: 'Pending' }, '3', false],
  ['refused itself', { phase: 'Failed', reason: 'OwnerConflict' }, '1', false],
  ['being replaced', { phase: 'Replacing' }, '1', false],
])('a rival for a CRD that is %s', (_name, status, creationTimestamp, conflicts) => {
  const rival = appCsv('rival', { ...owning(), status, metadata: { creationTimestamp } });
  expect(crdConflict(ours, lineageOf(ours, [old, rival]))).toEqual(
    conflicts ? expect.stringContaining('widgets.example.test is also owned by rival') : undefined,
  );
});

test.each([
  ['a chain', { a: '', b: 'a', c: 'b', d: 'c', x: '' }, 'a', 'cd'],
  ['a self-reference', { b: 'b' }, '', ''],
  ['a cycle', { a: 'c', b: 'a', c: 'b' }, 'a', 'c'],
])('the lineage of b in %s', (_name, links, ancestors, descendants) => {
  const all = Object.entries(links).map(([name, replaces]) => appCsv(name, { replaces }));
  const lineage = lineageOf(
    all.find(({ metadata }) => metadata.name === 'b'),
    all,
  );
  const names = (list) => list.map(({ metadata }) => metadata.name).join('');
  expect([names(lineage.ancestors), names(lineage.descendants)]).toEqual([ancestors, descendants]);
});
