import { sizeField } from './bundles.ts';

const WIDGETS_PER_SITE = 6;
const IDLE_WRITE_EVERY_MS = 2500;
const REQUEST_TIMEOUT_MS = 20_000;

const timeLimit = () => ({ signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });

/** Sends one request for widgets. The client's own methods would ask discovery first. */
export function requestWidgets(world, { method, api, namespace, name, ...request }) {
  const collection = `/apis/${world.group}/${api}/namespaces/${namespace}/widgets`;
  const headers = method === 'PATCH' ? { 'content-type': 'application/merge-patch+json' } : {};
  const path = name ? `${collection}/${name}` : collection;
  return world.client.request({ ...request, method, path, headers }, timeLimit());
}

export const widget = (world, api, name, spec) => ({
  apiVersion: `${world.group}/${api}`,
  kind: 'Widget',
  metadata: { name },
  spec,
});

/** The optional fields that the schema of each running release has in this API version. */
function promisedFields(world, site, api) {
  const [first, ...others] = world.servingReleases(site);
  return (first?.fields ?? []).filter((field) =>
    [first, ...others].every(
      ({ served, fields }) => served.includes(api) && fields.includes(field),
    ),
  );
}

/**
 * Creates and updates widgets in every served version, and keeps what was acknowledged in
 * `site.widgets`. No value but `revision` is written twice, so a later write cannot hide a loss.
 */
export function startWriter(world) {
  let count = 0;
  let writing;
  let isDue = false;

  async function write(site, api) {
    const revision = ++count;
    const { widgets, dataNamespace: namespace } = site;
    const isNew = widgets.length < 2 || (widgets.length < WIDGETS_PER_SITE && revision % 7 === 0);
    // The first widget is never updated, so it stays stored in the version that it was made in.
    const target = isNew
      ? { name: `widget-${revision}`, values: {} }
      : widgets[1 + (Math.floor(revision / 3) % (widgets.length - 1))];
    const { name } = target;
    const fields = promisedFields(world, site, api).filter((field) => !(field in target.values));
    const values = Object.fromEntries(fields.map((field) => [field, `${field}-${revision}`]));
    const spec = { ...values, revision };
    const fitsStrictSchema = widgets.length !== 1 || world.releases.some(({ strict }) => strict);
    const tier = fitsStrictSchema ? 'gold' : 'tin';
    const request = isNew
      ? {
          method: 'POST',
          body: widget(world, api, name, { ...spec, tier, [sizeField(world, api)]: revision }),
        }
      : { method: 'PATCH', name, body: { spec } };
    let stored;
    try {
      stored = await requestWidgets(world, { ...request, api, namespace });
    } catch {
      // A write may fail.
      return;
    }
    const stillPromised = promisedFields(world, site, api);
    for (const field of fields)
      if (stillPromised.includes(field)) target.values[field] = values[field];
    if (isNew) widgets.push(Object.assign(target, { size: revision }));
    target.revision = revision;
    isDue ||= widgets.length < 2;
    const lacking = [sizeField(world, api), ...Object.keys(target.values)].filter(
      (field) => stored.spec?.[field] === undefined,
    );
    if (isNew || fields.length > 0 || lacking.length > 0) {
      const loss = lacking.length > 0 ? `, which came back without ${lacking}` : '';
      world.note(`  writer: ${request.method} ${api} ${namespace}/${name} with ${fields}${loss}`);
    }
  }

  async function writeWhileDue() {
    while (isDue) {
      isDue = false;
      await Promise.all(
        world.sites.map(async (site) => {
          for (const api of world.servedApis) await write(site, api);
        }),
      );
    }
  }

  function wake() {
    isDue = true;
    writing ??= writeWhileDue().finally(() => (writing = undefined));
  }

  // The moments after a CRD or a pod has changed are the dangerous ones.
  function onChange(current, previous) {
    if (['CustomResourceDefinition', 'Pod'].includes((current ?? previous).kind)) wake();
  }
  world.on('change', onChange);
  const timer = setInterval(wake, IDLE_WRITE_EVERY_MS);

  return {
    async stop() {
      world.off('change', onChange);
      clearInterval(timer);
      isDue = false;
      await writing;
    },
  };
}
