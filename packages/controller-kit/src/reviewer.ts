import type { IncomingMessage } from 'node:http';
import type { KubeClient } from '@olm-ts/kube';

/** Someone who calls a server of ours, as Kubernetes knows them. */
export interface Caller {
  readonly username: string;
  readonly uid?: string | undefined;
  readonly groups?: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

type Action = Partial<
  Record<
    'verb' | 'group' | 'version' | 'resource' | 'subresource' | 'namespace' | 'name',
    string | undefined
  >
>;
type Verdict = { allowed?: boolean; authenticated?: boolean; user?: Caller };

// Anyone who can reach the port can cause one, and the client is shared with the controller.
const MAX_TOKEN_REVIEWS = 8;

/** Leaves it to the API server to say who a caller is and what they may do. Caches nothing. */
export class Reviewer {
  readonly #client: KubeClient;
  #tokenReviews = 0;

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** The owner of a request's bearer token, or `busy` while too many are being checked. */
  async callerOf({ headers }: IncomingMessage): Promise<Caller | 'busy' | undefined> {
    const token = /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (!token) return undefined;
    if (this.#tokenReviews >= MAX_TOKEN_REVIEWS) return 'busy';
    this.#tokenReviews++;
    try {
      const verdict = await this.#review('authentication', 'TokenReview', { token });
      return verdict.authenticated ? verdict.user : undefined;
    } finally {
      this.#tokenReviews--;
    }
  }

  async allows({ username, ...caller }: Caller, resourceAttributes: Action): Promise<boolean> {
    if (caller.groups?.includes('system:masters')) return true;
    const spec = { ...caller, user: username, resourceAttributes };
    return (await this.#review('authorization', 'SubjectAccessReview', spec)).allowed === true;
  }

  async #review(group: string, kind: string, spec: object): Promise<Verdict> {
    const apiVersion = `${group}.k8s.io/v1`;
    const { status } = await this.#client.request<{ status: Verdict }>({
      method: 'POST',
      path: `/apis/${apiVersion}/${kind.toLowerCase()}s`,
      body: { apiVersion, kind, spec },
    });
    return status;
  }
}
