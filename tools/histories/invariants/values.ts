import { sizeField } from '../bundles.ts';
import { requestWidgets } from '../writer.ts';

async function readBack(world, { dataNamespace: namespace }) {
  const copies = [];
  for (const api of world.servedApis) {
    const { items } = await requestWidgets(world, { method: 'GET', api, namespace });
    copies.push(...items.map(({ metadata, spec = {} }) => ({ api, name: metadata.name, spec })));
  }
  return copies;
}

/** No converter renames the size of a relabelled object, so it may show under either name. */
const sizeIn = (world, { api, spec }) =>
  world.isRelabelled ? (spec.size ?? spec.capacity) : spec[sizeField(world, api)];

/** The size must show in every served version, and an optional field in at least one. */
function lostValues(world, { name, size, revision, values }, all) {
  const copies = all.filter((copy) => copy.name === name);
  if (copies.length === 0) return `${name} cannot be read in any version`;
  const lost = Object.entries(values)
    .filter(([field, value]) => !copies.some(({ spec }) => spec[field] === value))
    .map(([field]) => field);
  if (copies.some((copy) => sizeIn(world, copy) !== size)) lost.push('size');
  // A write whose answer was lost may have raised it further.
  if (copies.some(({ spec }) => !(spec.revision >= revision))) lost.push('revision');
  return lost.length > 0 && `${name} lost ${lost.join(', ')}: ${JSON.stringify(copies)}`;
}

/** Invariant 1: every acknowledged value reads back. */
export function expectValuesReadBack(world) {
  async function findProblem() {
    for (const site of world.sites.filter(({ widgets }) => widgets.length > 0)) {
      const copies = await readBack(world, site).catch((error) => error);
      if (copies instanceof Error) return `The widgets cannot be read: ${copies.message}`;
      const loss = site.widgets.map((each) => lostValues(world, each, copies)).find(Boolean);
      if (loss) return `${site.dataNamespace}/${loss}`;
    }
  }
  return world.eventually(1, findProblem, 1000);
}
