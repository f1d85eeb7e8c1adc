import { isCopiedCsv, keyOf, type ClusterServiceVersion } from '@olm-ts/api';
import {
  chooseDetail,
  copySettingsOf,
  copyTargets,
  isConsoleCrd,
  namespaceFilter,
  OLM_CONFIG_NAME,
  type DetailChoice,
} from '@olm-ts/copied-csv';
import { isEstablished } from '@olm-ts/kube';
import { hasRun } from '@olm-ts/resolver';
import { annotatedTargets } from '@olm-ts/tenancy';
import {
  consoleBytesOf,
  crdCache,
  csvCache,
  namespaceCache,
  olmConfigCache,
  operatorGroupCache,
} from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { copyCache } from './copy-cache.ts';

const configOf = ({ cache }: Runtime) => cache(olmConfigCache).get({ name: OLM_CONFIG_NAME });

/** The originals whose annotated targets are their group's, and not just what a tenant wrote. */
export function enrolledOriginals({ cache }: Runtime): ClusterServiceVersion[] {
  const hasGroup = (namespace: string) => cache(operatorGroupCache).list(namespace).length === 1;
  return cache(csvCache)
    .list()
    .filter((csv) => !isCopiedCsv(csv) && (hasGroup(csv.metadata.namespace) || hasRun(csv)));
}

/** Counts each operator from when its CSV appears, which is before any copy of it is written. */
function consoleBytes(runtime: Runtime): number {
  const config = configOf(runtime);
  const { protectedNamespaces } = runtime.settings;
  const namespaces = runtime.cache(namespaceCache);
  const selects = namespaceFilter(config, protectedNamespaces);
  const everywhere = selects
    ? namespaces.list().filter(({ metadata }) => selects(metadata.name, metadata.labels)).length
    : namespaces.size;
  const options = { ...copySettingsOf(config), protectedNamespaces };
  const csvs = enrolledOriginals(runtime);
  // During an upgrade an operator has two CSVs, and only one of them stays.
  const replaced = new Set(
    csvs.map(({ metadata: { namespace }, spec }) =>
      keyOf({ namespace, name: spec.replaces ?? '' }),
    ),
  );
  let total = 0;
  for (const csv of csvs) {
    if (replaced.has(keyOf(csv.metadata)) || csv.status?.phase === 'Replacing') continue;
    const targets = copyTargets(annotatedTargets(csv), options);
    const count =
      targets === 'all' ? everywhere : targets.size - Number(targets.has(csv.metadata.namespace));
    total += count * consoleBytesOf(csv);
  }
  return total;
}

function followDetail(runtime: Runtime) {
  const listeners: (() => void)[] = [];
  const consoleCrds = new Set<string>();
  let choice: DetailChoice | undefined;
  let isOutdated = true;

  function current(): DetailChoice {
    if (choice && !isOutdated) return choice;
    const previous = choice;
    isOutdated = false;
    choice = chooseDetail({
      config: configOf(runtime),
      hasConsole: consoleCrds.size > 0,
      consoleBytes: () => consoleBytes(runtime),
      copies: () => runtime.cache(copyCache).list(),
      previous,
    });
    if (previous?.detail !== choice.detail || previous.reason !== choice.reason) {
      runtime.log.info(choice, 'the detail of copied CSVs is chosen');
      if (previous) for (const listener of listeners) listener();
    }
    return choice;
  }

  function outdate(): void {
    // The first choice is a reconciler's, and so is made once the caches have synced.
    if (!isOutdated) setImmediate(current);
    isOutdated = true;
  }
  runtime.cache(olmConfigCache).onChange(outdate);
  runtime.cache(csvCache).onChange(outdate);
  runtime.cache(namespaceCache).onChange(outdate);
  runtime.cache(crdCache).onChange((crd, previous) => {
    const name = (crd ?? previous)?.metadata.name ?? '';
    if (!isConsoleCrd(name)) return;
    if (isEstablished(crd)) consoleCrds.add(name);
    else consoleCrds.delete(name);
    outdate();
  });
  return { current, onChange: (listener: () => void) => void listeners.push(listener) };
}

/** Controllers that run together have one signal. */
const followers = new WeakMap<AbortSignal, ReturnType<typeof followDetail>>();

/** The level of detail that applies to copies, and word of when it changes. */
export function copyDetail(runtime: Runtime) {
  const follower = followers.get(runtime.signal) ?? followDetail(runtime);
  followers.set(runtime.signal, follower);
  return follower;
}
