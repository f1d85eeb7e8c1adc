import { findCondition, keyOf, kinds, typeMeta, type APIService } from '@olm-ts/api';
import { backoffMs, isAlreadyExists, type KubeClient } from '@olm-ts/kube';
import { PACKAGE_API_SERVICE, PACKAGE_GROUP } from '../names.ts';
import { hasOtherReplica, probeService, type Installation } from './reachability.ts';

const NAME = { name: PACKAGE_API_SERVICE };
/** How long the APIService may be unavailable before it is withdrawn. */
const GRACE_MS = 5000;
const MAX_PROBE_INTERVAL_MS = 15_000;
const MAX_HOLD_OFF_MS = 600_000;

/**
 * Keeps the APIService registered only while it works, because an unavailable one breaks discovery
 * and namespace deletion for the whole cluster. Every replica may run one.
 */
export class Registration {
  readonly #client: KubeClient;
  readonly #installation: Installation;
  readonly #onChange: (message: string) => void;
  #lastMessage = '';
  #unavailable: { uid: string | undefined; since: number } | undefined;
  #failedProbes = 0;
  #withdrawals = 0;
  #heldOffUntil = 0;

  constructor(installation: Installation, onChange: (message: string) => void) {
    this.#client = installation.client;
    this.#installation = installation;
    this.#onChange = onChange;
  }

  /** Takes one step. Resolves with the milliseconds until the next, if one is due without a change. */
  async reconcile(
    live: APIService | undefined,
    ca: string,
    signal: AbortSignal,
  ): Promise<number | void> {
    const caBundle = btoa(ca);
    if (!live) return this.#register(caBundle, signal);
    if (!this.#isOurs(live)) {
      return this.#say('belongs to another server. Delete it, and this one takes over.');
    }
    if (live.spec.caBundle !== caBundle) {
      await this.#client.patch(kinds.APIService, NAME, { spec: { caBundle } }, { signal });
    }
    const available = findCondition(live.status?.conditions, 'Available');
    if (available?.status === 'True') {
      this.#unavailable = undefined;
      this.#withdrawals = 0;
      return this.#say('is available.');
    }
    const { uid } = live.metadata;
    const now = performance.now();
    if (!this.#unavailable || this.#unavailable.uid !== uid)
      this.#unavailable = { uid, since: now };
    const graceLeft = this.#unavailable.since + GRACE_MS - now;
    if (graceLeft > 0) return graceLeft;
    await this.#client.delete(kinds.APIService, NAME, { uid, signal });
    this.#say(
      `is withdrawn until the API server can reach it: ${available?.message ?? 'no answer'}`,
    );
  }

  /** Withdraws the APIService if this replica, which is stopping, is the last. */
  async leave(signal: AbortSignal): Promise<void> {
    const live = await this.#client.get(kinds.APIService, NAME, { signal });
    if (!live || !this.#isOurs(live)) return;
    if (await hasOtherReplica(this.#installation, signal)) return;
    await this.#client.delete(kinds.APIService, NAME, { uid: live.metadata.uid, signal });
    this.#say('is withdrawn, because its last server is stopping.');
  }

  async #register(caBundle: string, signal: AbortSignal): Promise<number | void> {
    if (this.#unavailable) {
      // Some replica withdrew it. Each failed try disturbs the cluster, so they grow rare quickly.
      this.#unavailable = undefined;
      this.#heldOffUntil =
        performance.now() + backoffMs(2 * this.#withdrawals++, GRACE_MS, MAX_HOLD_OFF_MS);
    }
    const holdOffLeft = this.#heldOffUntil - performance.now();
    if (holdOffLeft > 0) return holdOffLeft;

    const probe = await probeService(this.#installation, signal);
    if ('problem' in probe) {
      this.#say(`is not registered, because the API server cannot reach it: ${probe.problem}`);
      return backoffMs(this.#failedProbes++, 250, MAX_PROBE_INTERVAL_MS);
    }
    this.#failedProbes = 0;
    const service = { ...this.#installation.service, port: probe.port };
    const priorities = { groupPriorityMinimum: 2000, versionPriority: 15 };
    const apiService = {
      ...typeMeta(kinds.APIService),
      metadata: { ...NAME, ownerReferences: this.#installation.ownerReferences },
      spec: { group: PACKAGE_GROUP, version: 'v1', ...priorities, service, caBundle },
    };
    await this.#client.create(apiService, { signal }).catch((error: unknown) => {
      if (!isAlreadyExists(error)) throw error;
    });
  }

  #isOurs({ spec }: APIService): boolean {
    return keyOf({ name: '', ...spec.service }) === keyOf(this.#installation.service);
  }

  #say(news: string): void {
    const message = `APIService ${PACKAGE_API_SERVICE} ${news}`;
    if (message !== this.#lastMessage) this.#onChange(message);
    this.#lastMessage = message;
  }
}
