import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { findCondition, resourceType } from '@olm-ts/api';
import { csvName, releaseOf } from './bundles.ts';
import { asSubscription } from './extensions.ts';
import { isServing } from './operator-pods.ts';

/** Longer than the minute after which a failed plan is tried again. */
const PATIENCE_MS = 70_000;
/** Far more than any step needs, in all of its namespaces. */
const MOST_WRITES_PER_STEP = 1500;
const LOOK_EVERY_MS = 200;

export class Violation extends Error {
  constructor(invariant, message) {
    super(message);
    this.invariant = invariant;
  }
}

export const readyOf = (subscription) => findCondition(subscription?.status?.conditions, 'Ready');

/** The bundle store sweeps up on a timer, however settled the cluster is. */
const isSweep = ({ method, path }) =>
  method === 'DELETE' && /\/configmaps\/hist\d+[.-]v/.test(path);

const hasConverter = ({ spec }) => spec.conversion?.strategy === 'Webhook';
export const storageOf = ({ spec }) => spec.versions.find(({ storage }) => storage).name;
const relabels = (before, after) =>
  before?.spec.versions.length === 1 &&
  !hasConverter(before) &&
  storageOf(before) !== storageOf(after);

function summaryOf(object) {
  const { kind, spec, status } = object;
  if (kind === 'Pod') return isServing(object) ? `serves ${releaseOf(object).version}` : 'unready';
  if (kind === 'ClusterServiceVersion') return `${status?.phase} ${status?.message}`;
  if (kind === 'Subscription' || kind === 'ClusterExtension')
    return `${readyOf(object)?.reason} ${readyOf(object)?.message}`;
  if (kind !== 'CustomResourceDefinition') return 'exists';
  const versions = spec.versions.map(({ name, served, storage, schema }) => {
    const fields = Object.keys(schema.openAPIV3Schema.properties.spec.properties);
    return `${name}${storage ? ' stored' : ''}${served ? '' : ' unserved'} (${fields})`;
  });
  const converter = spec.conversion?.webhook?.clientConfig.service;
  const conversion = converter ? `${converter.namespace}/${converter.name}` : 'None';
  return `${versions.join(', ')}; holds ${status?.storedVersions}; conversion ${conversion}`;
}

/**
 * One history's part of the cluster, and what has been done to it. It emits `write` for each of the
 * controller's writes there, `change` for each change of a watched object, and `violation`.
 */
export class World extends EventEmitter {
  releases = [];
  /** The namespaces that the operator has been installed in. */
  sites = [];
  /** The controller's writes since a person last acted. */
  writes = [];
  approvedPlans = new Set();
  /** Each as `namespace/name`. */
  approvedCsvs = new Set();
  /** Whether the CRD has gone from its only version to another, and has had no converter since. */
  isRelabelled = false;
  trace = [];
  violation = undefined;
  #startedAt = Date.now();
  #activeAt = Date.now();

  constructor(testbed, id, history) {
    super();
    const group = `${id}.test`;
    Object.assign(this, { testbed, id, history, group, crdName: `widgets.${group}` });
    this.client = testbed.client;
    this.isGlobal = history.tenants === 0;
    testbed.worlds.set(id, this);

    this.on('write', (write) => {
      if (isSweep(write)) return;
      this.#activeAt = Date.now();
      this.writes.push(`${write.method} ${write.path} ${write.status}`);
      if (this.writes.length === MOST_WRITES_PER_STEP) {
        this.fail(2, `The controller keeps writing:\n${this.writes.slice(-10).join('\n')}`);
      }
    });
    this.on('change', (current, previous) => {
      this.#activeAt = Date.now();
      const [now, before] = [current, previous].map((each) => (each ? summaryOf(each) : 'gone'));
      const { kind, metadata } = current ?? previous;
      if (current?.kind === 'CustomResourceDefinition') {
        this.isRelabelled =
          !hasConverter(current) && (this.isRelabelled || relabels(previous, current));
      }
      if (now !== before)
        this.note(`  ${kind} ${metadata.namespace ?? ''}/${metadata.name}: ${now}`);
    });
  }

  note(text) {
    if (this.violation) return;
    this.trace.push(`${((Date.now() - this.#startedAt) / 1000).toFixed(2)} ${text}`);
  }

  /** Records what a person does next. */
  act(text) {
    this.note(text.toUpperCase().slice(0, 1) + text.slice(1));
    this.writes = [];
    this.#activeAt = Date.now();
  }

  /** Ends the history at its next wait. The first violation is the one that counts. */
  fail(invariant, message) {
    this.violation ??= new Violation(invariant, message);
    this.emit('violation');
  }

  get silenceMs() {
    return Date.now() - this.#activeAt;
  }

  /** The silence that cannot be put down to the controller's work on other histories. */
  get neglectMs() {
    return Math.min(this.silenceMs, this.testbed.engine.caughtUpForMs());
  }

  /**
   * Waits until `findProblem` finds none. A busy machine is slow, so a problem breaks the invariant
   * only once nothing has happened for long.
   */
  async eventually(invariant, findProblem, everyMs = LOOK_EVERY_MS) {
    const since = Date.now();
    for (; ; await sleep(everyMs)) {
      if (this.violation) throw this.violation;
      const problem = await findProblem();
      if (!problem) return;
      const waitedMs = Date.now() - since;
      // A plan that is tried again and again keeps the controller from ever catching up for long.
      const isStuck = this.silenceMs > (this.neglectMs > 3000 ? PATIENCE_MS : 3 * PATIENCE_MS);
      if (isStuck && waitedMs > PATIENCE_MS) throw new Violation(invariant, problem);
      if (waitedMs > 8 * PATIENCE_MS) {
        const writes = this.writes.slice(-10).join('\n');
        throw new Violation(2, `It does not settle: ${problem}\n${writes}`);
      }
    }
  }

  get crd() {
    return this.testbed.caches.CustomResourceDefinition.get({ name: this.crdName });
  }

  get servedApis() {
    return this.crd?.spec.versions.filter(({ served }) => served).map(({ name }) => name) ?? [];
  }

  widgetType(api) {
    return resourceType(`${this.group}/${api}`, 'Widget', 'Namespaced');
  }

  list(kind, { namespace }) {
    return this.testbed.caches[kind].list(namespace);
  }

  extension({ extensionName: name }) {
    return name && this.testbed.caches.ClusterExtension.get({ name });
  }

  /** What a site asks for. An extension is shown as a Subscription, so that one model judges both. */
  subscription(site) {
    const { namespace, subscriptionName: name } = site;
    if (site.extensionName) return asSubscription(this, this.extension(site));
    return name && this.testbed.caches.Subscription.get({ namespace, name });
  }

  releaseNamed(name) {
    return this.releases.find((release) => csvName(this, release) === name);
  }

  installedRelease(site) {
    return this.releaseNamed(this.subscription(site)?.status?.installedCSV);
  }

  /** The release of each pod that is ready. */
  servingReleases(site) {
    return this.list('Pod', site).filter(isServing).map(releaseOf);
  }
}
