import { expect, test } from 'vitest';
import { parseImageSet } from './image-set.ts';

const parse = (mirror) =>
  parseImageSet(JSON.stringify({ kind: 'ImageSetConfiguration', mirror }), 'set.yaml');
const operator = (fields) => ({ operators: [{ catalog: 'example.com/catalog:1', ...fields }] });

test.each([
  [{}, [{ package: '*', channel: '*' }]],
  [{ full: true }, [{ package: '*', channel: '*', version: '*' }]],
  [{ packages: [{ name: 'a' }] }, [{ package: 'a', channel: '*' }]],
  [
    { packages: [{ name: 'a', minVersion: '1.0.0' }] },
    [{ package: 'a', channel: '*', version: '>=1.0.0' }],
  ],
  [
    {
      packages: [
        {
          name: 'a',
          channels: [{ name: 'x', minVersion: '1.0.0', maxVersion: '2.0.0' }, { name: 'y' }],
        },
      ],
    },
    [
      { package: 'a', channel: 'x', version: '>=1.0.0 <=2.0.0' },
      { package: 'a', channel: 'y' },
    ],
  ],
])('reads %j', (fields, packages) => {
  expect(parse(operator(fields)).catalogs[0].packages).toEqual(packages);
});

test('says what it does not act on', () => {
  expect(parse({ ...operator({}), helm: {} }).warnings).toEqual([
    'set.yaml: mirror.helm is not acted on.',
  ]);
});

test('refuses a misspelt bound', () => {
  expect(() => parse(operator({ packages: [{ name: 'a', minversion: '1.0.0' }] }))).toThrow(
    /packages\.0.*minversion/,
  );
});
