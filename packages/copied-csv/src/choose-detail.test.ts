import { expect, test } from 'vitest';
import { chooseDetail, detailCondition, lastDetailOf } from './choose-detail.ts';
import { copyOf } from './copy-of.ts';
import { knownCopy } from './fingerprint.ts';
import { original } from './testing/original.ts';

const OVER = { detail: 'Minimal', reason: 'OverLimit' };
const asking = (copiedCSVDetail) => ({ config: { spec: { features: { copiedCSVDetail } } } });
const reporting = (choice) => ({ config: { status: { conditions: [detailCondition(choice)] } } });
const holding = (...details) => ({
  copies: () => details.map((detail) => knownCopy(copyOf(original(), 'a', { detail }))),
});

test.each([
  ['a small cluster', 49, {}, 'Console'],
  ['a large one', 50, {}, 'Minimal'],
  ['a large one with a console', 500, { hasConsole: true, previous: OVER }, 'Console'],
  ['a large one that asks', 500, asking('Console'), 'Console'],
  ['a small one that asks', 1, { ...asking('Minimal'), hasConsole: true }, 'Minimal'],
  ['one that has shrunk a little', 25, { previous: OVER }, 'Minimal'],
  ['one that has shrunk by half', 24, { previous: OVER }, 'Console'],
  ['a restart', 40, reporting(OVER), 'Minimal'],
  ['a return to Auto', 40, reporting({ detail: 'Minimal', reason: 'Configured' }), 'Console'],
  ['a restart with no OLMConfig', 40, holding('Minimal', 'Minimal', 'Console'), 'Minimal'],
  ['one edited copy', 40, holding('Minimal', 'Console', 'Console'), 'Console'],
])('%s, with %d MiB', (_, mib, inputs, detail) => {
  const usual = { hasConsole: false, consoleBytes: () => mib * 2 ** 20, copies: () => [] };
  expect(chooseDetail({ ...usual, ...inputs }).detail).toBe(detail);
});

test.each([
  ['Auto', 'Minimal', 'Minimal'],
  ['Console', 'Minimal', 'Console'],
  [undefined, undefined, undefined],
])('with %s set and %s reported, the last detail is %s', (set, copiedCSVDetail, detail) => {
  expect(lastDetailOf({ ...asking(set).config, status: { copiedCSVDetail } })).toBe(detail);
});
