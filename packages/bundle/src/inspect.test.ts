import { annotationsFile, WIDGET_CRD, widgetCsv } from '@olm-ts/testing/bundle-files';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inspect } from './inspect.ts';
import { relatedImagesOf } from './properties.ts';

const constraint = { all: { constraints: [{ package: { versionRange: '>1.0.0' } }] } };
const DOCUMENTS = {
  'manifests/csv.yaml': widgetCsv({}, { 'olm.skipRange': '<1.0.0', 'olm.properties': '[]' }),
  'manifests/crd.yaml': WIDGET_CRD,
  'metadata/dependencies.yaml': { dependencies: [{ type: 'olm.constraint', value: constraint }] },
};

function pathsIn(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, field]) => [
    [key],
    ...pathsIn(field).map((path) => [key, ...path]),
  ]);
}

test('any value in any place gives a bundle or a reason, and never a crash', async () => {
  const values = fc.constantFrom(null, 0, true, '', 'text', [], [null], {}, { toString: 1 });
  const holds = fc.asyncProperty(
    fc.constantFrom(...pathsIn(DOCUMENTS)),
    values,
    async (path, value) => {
      const documents = structuredClone(DOCUMENTS);
      path.slice(0, -1).reduce((parent, key) => parent[key], documents)[path.at(-1)] = value;
      const files = new Map(
        Object.entries(documents).map(([name, each]) => [name, Buffer.from(JSON.stringify(each))]),
      );
      files.set('metadata/annotations.yaml', Buffer.from(annotationsFile()));

      const { bundle, findings } = await inspect({ name: 'bundle', files });
      if (bundle) expect(relatedImagesOf(bundle)).toBeInstanceOf(Array);
      else expect(findings.of('fatal')).not.toEqual([]);
    },
  );
  await fc.assert(holds, { seed: 1, numRuns: 2000 });
});
