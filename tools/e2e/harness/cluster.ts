import { randomBytes } from 'node:crypto';
import {
  findCondition,
  kinds,
  typeMeta,
  type CatalogSource,
  type KubeObject,
  type ResourceType,
} from '@olm-ts/api';
import { connect, Informer, type Scope } from '@olm-ts/kube';
import { DEFAULT_INSTALLATION, installOlm, type Installation } from '@olm-ts/run-bundle/olm';
import { afterAll, expect, vi } from 'vitest';
import { CLUSTER_REGISTRY, KUBECONFIG, pushPrograms } from './registry.ts';

export const OLM_NAMESPACE = 'olm';

/** A name that no earlier run on this cluster has used. */
export const unique = (prefix: string) => `${prefix}-${randomBytes(3).toString('hex')}`;

/** Await this at the top of a test file. What its methods create is deleted when the file ends. */
export async function openCluster() {
  const client = await connect({ kubeconfig: KUBECONFIG });
  const programs = await pushPrograms();
  const ending = new AbortController();
  const created: [ResourceType, KubeObject][] = [];

  afterAll(async () => {
    ending.abort();
    for (const [type, { metadata }] of created) await client.delete(type, metadata);
    client.close();
  });

  async function applyForNow<T extends KubeObject>(
    type: ResourceType<T>,
    object: Omit<T, 'apiVersion' | 'kind'>,
  ) {
    const applied = await client.apply({ ...typeMeta(type), ...object } as T, { force: true });
    created.push([type, applied]);
    return applied;
  }

  return {
    client,
    programs,

    /** Brings the controller to these settings, and waits until only such pods are left. */
    async installController(settings: Partial<Installation> = {}) {
      const insecureRegistries = [CLUSTER_REGISTRY];
      await installOlm(client, {
        ...DEFAULT_INSTALLATION,
        image: programs.controller,
        insecureRegistries,
        defaultCatalog: false,
        timeoutMs: 180_000,
        ...settings,
      });
      const pods = () =>
        client.list(kinds.Pod, { namespace: OLM_NAMESPACE, labelSelector: 'app=olm-operator' });
      await vi.waitFor(
        async () => expect(await pods()).toHaveLength(settings.replicas ?? 1),
        PATIENCE,
      );
    },

    /** Makes a namespace. Its OperatorGroup targets itself, or `target`; `null` makes no group. */
    async newNamespace(prefix: string, target?: string | null): Promise<string> {
      const namespace = unique(prefix);
      await applyForNow(kinds.Namespace, { metadata: { name: namespace } });
      if (target !== null) {
        const spec = { targetNamespaces: [target ?? namespace] };
        await client.apply({
          ...typeMeta(kinds.OperatorGroup),
          metadata: { namespace, name: 'group' },
          spec,
        });
      }
      return namespace;
    },

    applyCatalog(namespace: string, name: string, spec: Partial<CatalogSource['spec']>) {
      return applyForNow(kinds.CatalogSource, {
        metadata: { namespace, name },
        spec: { sourceType: 'grpc', ...spec },
      });
    },

    /** Subscribes to the package that the catalog is named after. */
    subscribe(
      namespace: string,
      { metadata: { name, namespace: sourceNamespace } }: CatalogSource,
    ) {
      const spec = { name, source: name, sourceNamespace, channel: 'stable' };
      return client.apply({ ...typeMeta(kinds.Subscription), metadata: { namespace, name }, spec });
    },

    /** Waits until the Subscription is Ready at that version. A failure shows what blocked it. */
    async untilInstalled(namespace: string, name: string, version = '1.0.0') {
      await vi.waitFor(async () => {
        const { status } = (await client.get(kinds.Subscription, { namespace, name })) ?? {};
        const ready = findCondition(status?.conditions, 'Ready');
        expect([status?.installedCSV, ready?.status], ready?.message).toEqual([
          `${name}.v${version}`,
          'True',
        ]);
      }, PATIENCE);
    },

    /** Collects every object in scope that exists from now on, however briefly. */
    async record<T extends KubeObject>(type: ResourceType<T>, scope: Scope): Promise<T[]> {
      const seen: T[] = [];
      const informer = new Informer(client, type, scope);
      await informer.start(ending.signal);
      const known = new Set(informer.list().map(({ metadata }) => metadata.uid));
      informer.onChange((object) => {
        if (!object || known.has(object.metadata.uid)) return;
        known.add(object.metadata.uid);
        seen.push(object);
      });
      return seen;
    },

    async leader(): Promise<string | undefined> {
      const lease = await client.get(kinds.Lease, {
        namespace: OLM_NAMESPACE,
        name: 'olm-operator',
      });
      return lease?.spec?.holderIdentity?.split('_')[0];
    },
  };
}

/** For `vi.waitFor`, which unlike `expect.poll` also works in hooks. */
export const PATIENCE = { timeout: 120_000, interval: 200 };
