import { bundle } from '@olm-ts/testing/bundles';
import { expect, test } from 'vitest';
import { predecessorsOf } from './edges.ts';
import { formatJUnit } from './junit.ts';

const entry = (version, edges = {}) => ({ name: `a.v${version}`, version, ...edges });
const OLD = [
  entry('1.0.0'),
  entry('1.1.0', { replaces: 'a.v1.0.0' }),
  entry('1.2.0', { replaces: 'a.v1.1.0' }),
];

test.each([
  { name: 'the head, if nothing is declared', csv: {}, more: [], want: ['1.2.0'] },
  {
    name: "the CSV's skips",
    csv: { replaces: 'a.v1.2.0', skips: ['a.v1.0.0'] },
    more: [],
    want: ['1.0.0', '1.2.0'],
  },
  {
    name: "the CSV's range",
    csv: { annotations: { 'olm.skipRange': '>=1.1.0 <=2.0.0' } },
    more: [],
    want: ['1.1.0', '1.2.0'],
  },
  {
    name: "the catalog's edges over the CSV's",
    csv: { replaces: 'a.v1.0.0' },
    more: [entry('2.0.0', { replaces: 'a.v1.2.0' })],
    want: ['1.2.0'],
  },
])('follows $name', ({ csv, more, want }) => {
  const packages = new Map([['a', { channels: [{ name: 'stable', entries: [...OLD, ...more] }] }]]);
  expect(
    predecessorsOf({ packages }, bundle('a', '2.0.0', csv)).map(({ version }) => version),
  ).toEqual(want);
});

test("a bundle's text stays text in JUnit", () => {
  const xml = formatJUnit({
    bundle: 'a',
    passed: false,
    cases: [{ name: '"', failures: ['<b>\0'], notes: [], seconds: 1 }],
  });
  expect(xml).toContain('tests="1" failures="1"');
  expect(xml).toContain('name="&#34;" time="1.000">\n      <failure message="&#60;b&#62;?">');
});
