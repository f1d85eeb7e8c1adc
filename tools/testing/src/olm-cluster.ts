import { kinds, OLM_WRITER, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { connect } from '@olm-ts/kube';
import { startOlm } from '@olm-ts/lifecycle';
import { startSandbox } from '@olm-ts/sandbox';
import { afterAll, beforeAll, vi } from 'vitest';
import { intercept } from './intercept.ts';

const print = (fields, message) => console.log(message, fields);
const quiet = () => undefined;
export const TEST_LOG = process.env.OLM_TEST_LOG
  ? { debug: quiet, info: print, warn: print, error: print }
  : undefined;

/**
 * One sandbox with a running engine for the tests of a file. `client` is the test's own; `writes`
 * lists what the engine wrote, Leases aside. Set OLM_TEST_LOG=1 to see the engine's log.
 */
export function useOlmCluster(settings = {}, sandboxOptions = {}, otherApi = undefined) {
  let namespaces = 0;
  const cluster = {
    sandbox: undefined,
    client: undefined,
    olm: undefined,
    engineClient: undefined,
    writes: [],
    /** `(controller, key)`, after each pass. */
    onReconciled: undefined,
    /** `(call, send)`, for each request of the engine until it is restarted. */
    onRequest: undefined,

    async start(changes = {}) {
      cluster.engineClient = await connect({
        kubeconfig: cluster.sandbox.kubeconfig,
        onResponse({ method, path, dryRun }) {
          // Asking admission about an image stores nothing.
          if (dryRun && path.endsWith('/pods')) return;
          if (method !== 'GET' && !/\/leases|reviews$/.test(path))
            cluster.writes.push(`${method} ${path}`);
        },
      });
      cluster.onRequest = (call, send) => send();
      const client = intercept(cluster.engineClient, (call, send) => cluster.onRequest(call, send));
      cluster.olm = await startOlm({
        client,
        settings: { uninstallGraceMs: 0, ...settings, ...changes },
        otherApi,
        log: TEST_LOG,
        telemetry: { reconciled: (controller, key) => cluster.onReconciled?.(controller, key) },
      });
      await cluster.olm.leading;
    },

    async stop() {
      await cluster.olm?.stop();
      cluster.engineClient?.close();
    },

    async restart(changes = {}) {
      await cluster.stop();
      await cluster.start(changes);
    },

    /** Waits until the engine has gone a moment without writing. */
    async settle() {
      let before;
      do {
        before = cluster.writes.length;
        await new Promise((resolve) => setTimeout(resolve, 300));
        await cluster.olm.idle();
      } while (cluster.writes.length !== before);
    },

    async namespace(prefix = 'test', labels = undefined) {
      const name = `${prefix}-${++namespaces}`;
      await cluster.client.create({ ...typeMeta(kinds.Namespace), metadata: { name, labels } });
      return name;
    },

    /** Resolves with the object once `check` holds, and shows its status if that never happens. */
    until(type, { name, namespace }, check = (object) => object !== undefined) {
      const attempt = async () => {
        const object = await cluster.client.get(type, { name, namespace });
        if (check(object)) return object;
        throw new Error(
          `${type.kind} ${name} is still ${JSON.stringify(object?.status ?? object, null, 1)}`,
        );
      };
      return vi.waitFor(attempt, { timeout: 60_000, interval: 50 });
    },
  };

  beforeAll(async () => {
    cluster.sandbox = await startSandbox({
      crds: olmCrds(),
      admissionWebhooks: false,
      ...sandboxOptions,
    });
    // Tests also write what OLM would have stored, and fields that a CRD prunes.
    cluster.client = cluster.sandbox.client.writingAs(OLM_WRITER);
    await cluster.client.create({ ...typeMeta(kinds.Namespace), metadata: { name: 'olm' } });
    await cluster.start();
  });

  afterAll(async () => {
    await cluster.stop();
    await cluster.sandbox?.stop();
  });

  return cluster;
}
