import { bundle, catalogOf, channel, declaration } from '@olm-ts/testing/catalog-documents';
import { succeeds } from '@olm-ts/resolver';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { filterDocument } from '../catalog/filter-package.ts';
import { chooseBundles } from './choose-bundles.ts';

const needs = (packageName, versionRange) => ({
  type: 'olm.package.required',
  value: { packageName, versionRange },
});

/** Versions 1.0.0, 2.0.0 and so on, each of which replaces the one before. */
function line(name, count, { edges = {}, properties = {}, channels = {} } = {}) {
  const at = (major) => `${name}.v${major}.0.0`;
  const majors = Array.from({ length: count }, (_, index) => index + 1);
  const entriesOf = (list) =>
    list.map((major) => ({
      name: at(major),
      ...(major > 1 && { replaces: at(major - 1) }),
      ...edges[major],
    }));
  return [
    declaration(name),
    ...Object.entries({ stable: majors, ...channels }).map(([id, list]) =>
      channel(name, entriesOf(list), id),
    ),
    ...majors.map((major) => bundle(name, `${major}.0.0`, ...(properties[major] ?? []))),
  ];
}

async function choose(documents, packages, running = []) {
  const source = await catalogOf(documents);
  await source.close();
  const installed = running.map((name) => source.entries.find((entry) => entry.name === name));
  const subscriptions = installed.map((each) => ({
    package: each.package,
    channel: 'stable',
    installedCSV: each.name,
  }));
  const installations = [{ namespace: 'a', subscriptions, installed }];
  const { entries, warnings } = await chooseBundles(source.entries, { packages, installations });
  const smaller = await catalogOf(
    documents.flatMap((document) => {
      const own = entries.filter((entry) => entry.package === (document.package ?? document.name));
      return (own.length > 0 && filterDocument(document, own)) || [];
    }),
  );
  await smaller.close();
  expect(smaller.problems).toEqual([]);
  const names = [...new Set(entries.map(({ name }) => name.replace(/\.v(\d+)\.0\.0/, '$1')))]
    .sort()
    .join(' ');
  return { names, entries, warnings, source };
}

const app = (more = {}) => ({ package: 'app', ...more });

test.each([
  { name: 'takes the head', catalog: line('app', 3), packages: [app()], want: 'app3' },
  {
    name: 'takes a range',
    catalog: line('app', 4),
    packages: [app({ version: '2 - 3' })],
    want: 'app2 app3',
  },
  {
    name: 'follows dependencies of dependencies, and takes nothing else',
    catalog: [
      ...line('app', 1, { properties: { 1: [needs('db', '<2.0.0')] } }),
      ...line('db', 2, { properties: { 1: [needs('disk', '>0.0.0')] } }),
      ...line('disk', 2),
      ...line('other', 1),
    ],
    packages: [app()],
    want: 'app1 db1 disk2',
  },
  {
    name: 'joins the versions of a dependency that different versions need',
    catalog: [
      ...line('app', 2, { properties: { 1: [needs('db', '1.0.0')], 2: [needs('db', '3.0.0')] } }),
      ...line('db', 3, { properties: { 2: [needs('disk', '1.0.0')] } }),
      ...line('disk', 1),
    ],
    packages: [app({ version: '*' })],
    want: 'app1 app2 db1 db2 db3 disk1',
  },
  {
    name: 'takes the version that two packages can share',
    catalog: [
      ...line('app', 1, { properties: { 1: [needs('db', '!2.0.0')] } }),
      ...line('web', 1, { properties: { 1: [needs('db', '<3.0.0')] } }),
      ...line('db', 3),
    ],
    packages: [app(), { package: 'web' }],
    want: 'app1 db1 db2 db3 web1',
  },
  {
    name: 'takes the path from what runs',
    catalog: line('app', 4),
    packages: [app()],
    running: ['app.v2.0.0'],
    want: 'app2 app3 app4',
  },
  {
    name: 'leaves out what a skipRange jumps',
    catalog: line('app', 4, { edges: { 4: { skipRange: '<4.0.0' } } }),
    packages: [],
    running: ['app.v1.0.0'],
    want: 'app1 app4',
  },
  {
    name: 'leaves out installed packages that were not named',
    catalog: [...line('app', 2), ...line('other', 2)],
    packages: [app()],
    running: ['app.v1.0.0', 'other.v1.0.0'],
    want: 'app1 app2',
  },
  {
    name: 'takes the head of every channel',
    catalog: line('app', 3, { channels: { old: [1] } }),
    packages: [app({ channel: '*' })],
    want: 'app1 app3',
  },
  {
    name: 'moves the default channel if it is left out',
    catalog: line('app', 3, { channels: { old: [1] } }),
    packages: [app({ channel: 'old' })],
    want: 'app1',
  },
  {
    name: 'drops deprecations of what is left out',
    catalog: [
      ...line('app', 2),
      {
        schema: 'olm.deprecations',
        package: 'app',
        entries: [{ reference: { schema: 'olm.bundle', name: 'app.v1.0.0' }, message: 'Old' }],
      },
    ],
    packages: [app()],
    want: 'app2',
  },
])('$name', async ({ catalog, packages, running, want }) => {
  expect((await choose(catalog, packages, running)).names).toBe(want);
});

test('names a version in range that cannot be installed, and leaves it out', async () => {
  const catalog = line('app', 2, { properties: { 1: [needs('gone', '1.0.0')] } });
  const { names, warnings } = await choose(catalog, [app({ version: '*' })]);
  expect([names, ...warnings]).toEqual([
    'app2',
    expect.stringMatching(/app.v1.0.0 is left out.*gone/s),
  ]);
});

test.each([
  [{ package: 'typo' }, /typo/],
  [app({ channel: 'fast' }), /fast/],
  [app({ version: '9' }), /9/],
  [app(), /gone/],
])('refuses %o', async (request, message) => {
  const catalog = line('app', 1, { properties: { 1: [needs('gone', '1.0.0')] } });
  await expect(choose(catalog, [request])).rejects.toMatchObject({
    code: 'NOT_RESOLVABLE',
    message,
  });
});

test('any versions of any graph give a valid catalog with no new edge', async () => {
  const edge = fc.constantFrom('replaces', 'range', 'skips');
  const property = fc.asyncProperty(
    fc.array(edge, { minLength: 7, maxLength: 7 }),
    fc.subarray([1, 2, 3, 4, 5, 6, 7], { minLength: 1 }),
    async (kinds, majors) => {
      const edges = {};
      for (let major = 3; major <= 7; major++) {
        if (kinds[major - 1] === 'range')
          edges[major] = { skipRange: `>=${major - 3}.0.0 <${major}.0.0` };
        if (kinds[major - 1] === 'skips' && !edges[major - 1]?.skips) {
          edges[major] = { replaces: `app.v${major - 2}.0.0`, skips: [`app.v${major - 1}.0.0`] };
        }
      }
      const packages = majors.map((major) => app({ version: `${major}.0.0` }));
      const { entries, source } = await choose(line('app', 7, { edges }), packages);
      const original = (name) => source.entries.find((entry) => entry.name === name);
      for (const major of majors)
        expect(entries.map(({ version }) => version)).toContain(`${major}.0.0`);
      for (const to of entries) {
        for (const from of source.entries)
          expect(succeeds(to, from)).toBe(succeeds(original(to.name), from));
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
