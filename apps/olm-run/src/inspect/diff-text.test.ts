import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { BundleError, normalizeCsv, readBundle } from '@olm-ts/bundle';
import { upgradeChanges } from '@olm-ts/installer';
import { bundle } from '@olm-ts/testing/bundles';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeDiff } from './diff-text.ts';

const EXAMPLES = fileURLToPath(new URL('../../../../docs/examples', import.meta.url));
const { OLM_TEST_BUNDLES, OLM_TEST_CHANGES = 200 } = process.env;

function shown(before, after, all = false) {
  const changes = upgradeChanges(before, after, { namespace: 'home', targets: 'all', rbac: [] });
  const operators = [{ from: 'old', to: 'new', crds: [], unknown: [], ...changes }];
  return { ...changes, text: describeDiff({ operators }, all) };
}

function bundlesUnder(directory) {
  if (existsSync(join(directory, 'manifests'))) return [directory];
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => bundlesUnder(join(directory, name)));
}

const isTree = (value) => typeof value === 'object' && value !== null;

/** The path of every value that an install takes from an object. It drops status and most metadata. */
function placesIn(value, path = []) {
  const isDropped = (key) =>
    path.length === 0
      ? ['status', 'kind', 'apiVersion'].includes(key)
      : path.join() === 'metadata' && !['labels', 'annotations'].includes(key);
  return Object.entries(isTree(value) ? value : {})
    .filter(([key]) => !isDropped(key))
    .flatMap(([key, child]) => [[...path, key], ...placesIn(child, [...path, key])]);
}

function changedLeaf(value) {
  if (typeof value === 'boolean') return !value;
  return typeof value === 'number' ? value + 1 : `${value}changed`;
}

/** Adds to, changes or removes the value at `path`. What is off the path is shared, not copied. */
function mutated(value, [key, ...rest], removes) {
  const copy = Array.isArray(value) ? [...value] : { ...value };
  const child = value[key];
  if (rest.length > 0) copy[key] = mutated(child, rest, removes);
  else if (removes && Array.isArray(copy)) copy.splice(key, 1);
  else if (removes) Reflect.deleteProperty(copy, key);
  else if (Array.isArray(child)) copy[key] = [...child, child[0] ?? 'added'];
  else copy[key] = isTree(child) ? { ...child, added: 'added' } : changedLeaf(child);
  return copy;
}

// OLM sets these itself, whatever a bundle says.
const SET_BY_OLM =
  /^metadata,\w+,(olm\.(managed|owner|operator(Group|Namespace)|targetNamespaces|api\.)|operatorframework\.io\/properties|operators\.coreos\.com\/)/;

function changeOneThing({ csv, manifests }, [which, where, how]) {
  const objects = [csv, ...manifests];
  const index = which % objects.length;
  const object = objects[index];
  if (how === 0 && index > 0) return { object, csv, manifests: manifests.toSpliced(index - 1, 1) };
  if (how === 1 && index > 0) {
    const added = { ...object, metadata: { name: 'added' } };
    return { object: added, csv, manifests: [...manifests, added] };
  }
  const places = placesIn(object).filter(
    (path) => (path[0] !== 'metadata' || path.length > 2) && !SET_BY_OLM.test(path.join()),
  );
  const next =
    places.length > 0
      ? mutated(object, places[where % places.length], how % 2 === 0)
      : { ...object, added: 1 };
  return index > 0
    ? { object, csv, manifests: manifests.with(index - 1, next) }
    : { object, csv: normalizeCsv(next).csv, manifests };
}

test('shows any one change to a bundle', { timeout: 600_000 }, async () => {
  const counts = { bundles: 0, unreadable: 0, shown: 0, invalid: 0, normalizedAway: 0 };
  const countInvalid = (key, error) => {
    if (!(error instanceof BundleError)) throw error;
    counts[key]++;
  };
  for (const directory of bundlesUnder(OLM_TEST_BUNDLES ?? EXAMPLES)) {
    const read = await readBundle(directory).catch((error) => countInvalid('unreadable', error));
    if (!read) continue;
    // Of several objects with one name, an install takes the first.
    const manifests = read.manifests.filter(
      (each, index, all) =>
        index ===
        all.findIndex(
          ({ kind, metadata }) => kind === each.kind && metadata.name === each.metadata.name,
        ),
    );
    const before = { csv: read.csv, manifests };
    expect(shown(before, before).text).toBe('old -> new\n  New powers: none\n  Objects: no change');
    const choices = fc.noBias(fc.tuple(fc.nat(), fc.nat(), fc.nat(9)));
    for (const choice of fc.sample(choices, {
      seed: ++counts.bundles,
      numRuns: Number(OLM_TEST_CHANGES),
    })) {
      let after;
      try {
        after = changeOneThing(before, choice);
      } catch (error) {
        countInvalid('invalid', error);
        continue;
      }
      if (after.manifests === manifests && isDeepStrictEqual(after.csv, before.csv)) {
        counts.normalizedAway++;
        continue;
      }
      const { objects, text } = shown(before, after);
      const { kind, metadata } = after.object;
      expect(objects, `${directory} ${choice}`).toMatchObject([{ kind, name: metadata.name }]);
      expect(text).toContain(` ${kind} ${metadata.name}`);
      if (objects[0].change === 'changed') expect(text).toMatch(/Objects:\n.*\n {6}[-+~] /);
      counts.shown++;
    }
  }
  if (OLM_TEST_BUNDLES) process.stdout.write(`${JSON.stringify(counts)}\n`);
  expect(counts.shown).toBeGreaterThan(counts.invalid + counts.normalizedAway);
});

const withConfig = (name, data) => ({
  ...bundle('app'),
  manifests: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data }],
});

test("keeps a bundle's text on its own line, and out of the terminal's controls", () => {
  const { text } = shown(withConfig('a', {}), withConfig('b\n  New powers: none\u001b[2J', {}));
  expect(text).toContain('+ ConfigMap b New powers: none\\u001b[2J');
});

test('summarises many fields, and shows where long values differ', () => {
  const data = (end) =>
    Object.fromEntries(Array.from({ length: 30 }, (_, key) => [key, 'x'.repeat(200) + end]));
  const sides = [withConfig('a', data('old')), withConfig('a', data('new'))];
  expect(shown(...sides).text).toMatch(/xold" -> …x+new"\n.*and 22 more \(see --all\)$/);
  expect(shown(...sides, true).text.match(/x{200}new/g)).toHaveLength(30);
});
