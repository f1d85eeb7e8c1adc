import type { IncomingMessage } from 'node:http';
import type { KubeClient } from '@olm-ts/kube';
import { PACKAGE_GROUP, PACKAGE_RESOURCE } from '../names.ts';
import { proxiedUser, type FrontProxy, type User } from './front-proxy.ts';
import type { PackageRequest } from './package-request.ts';
import { Refusal } from './reply.ts';

// Anyone who can reach the port can cause one, and the client is shared with the controller.
const MAX_TOKEN_REVIEWS = 8;

type Verdict = { allowed?: boolean; authenticated?: boolean; user?: User };

/** Leaves it to the API server to say who a caller is and what they may read. Caches nothing. */
export class Gatekeeper {
  frontProxy: FrontProxy | undefined;
  readonly #client: KubeClient;
  #tokenReviews = 0;

  constructor(client: KubeClient) {
    this.#client = client;
  }

  async authenticate(request: IncomingMessage): Promise<User> {
    const token = /^bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    const proxied = this.frontProxy && proxiedUser(request, this.frontProxy);
    const user = proxied ?? (token && (await this.#ownerOf(token)));
    if (!user) throw new Refusal(401, 'Unauthorized');
    return user;
  }

  async authorize({ username, ...user }: User, request: PackageRequest): Promise<void> {
    if (user.groups?.includes('system:masters')) return;
    const { verb, namespace, name, subresource } = request;
    const resource = { group: PACKAGE_GROUP, version: 'v1', resource: PACKAGE_RESOURCE };
    const resourceAttributes = { ...resource, subresource, verb, namespace, name };
    const spec = { ...user, user: username, resourceAttributes };
    const { allowed } = await this.#review('authorization', 'SubjectAccessReview', spec);
    if (allowed) return;
    const what = subresource ? `${PACKAGE_RESOURCE}/${subresource}` : PACKAGE_RESOURCE;
    const where = namespace ? `in the namespace "${namespace}"` : 'at the cluster scope';
    throw new Refusal(
      403,
      `User "${username}" cannot ${verb} resource "${what}" in API group "${PACKAGE_GROUP}" ${where}`,
    );
  }

  async #ownerOf(token: string): Promise<User | undefined> {
    if (this.#tokenReviews >= MAX_TOKEN_REVIEWS) {
      throw new Refusal(
        429,
        'Too many tokens are being checked. Try again, or call the API server.',
      );
    }
    this.#tokenReviews++;
    try {
      const verdict = await this.#review('authentication', 'TokenReview', { token });
      return verdict.authenticated ? verdict.user : undefined;
    } finally {
      this.#tokenReviews--;
    }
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
