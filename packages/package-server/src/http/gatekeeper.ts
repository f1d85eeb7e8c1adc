import type { IncomingMessage } from 'node:http';
import { Reviewer, type Caller } from '@olm-ts/controller-kit';
import type { KubeClient } from '@olm-ts/kube';
import { PACKAGE_GROUP, PACKAGE_RESOURCE } from '../names.ts';
import { proxiedUser, type FrontProxy } from './front-proxy.ts';
import type { PackageRequest } from './package-request.ts';
import { Refusal } from './reply.ts';

/** Refuses those whom the API server does not know, or does not let read packages. */
export class Gatekeeper {
  frontProxy: FrontProxy | undefined;
  readonly #reviewer: Reviewer;

  constructor(client: KubeClient) {
    this.#reviewer = new Reviewer(client);
  }

  async authenticate(request: IncomingMessage): Promise<Caller> {
    const proxied = this.frontProxy && proxiedUser(request, this.frontProxy);
    const caller = proxied ?? (await this.#reviewer.callerOf(request));
    if (!caller) throw new Refusal(401, 'Unauthorized');
    if (caller !== 'busy') return caller;
    throw new Refusal(429, 'Too many tokens are being checked. Try again, or call the API server.');
  }

  async authorize(caller: Caller, request: PackageRequest): Promise<void> {
    const { verb, namespace, name, subresource } = request;
    const resource = { group: PACKAGE_GROUP, version: 'v1', resource: PACKAGE_RESOURCE };
    if (await this.#reviewer.allows(caller, { ...resource, subresource, verb, namespace, name }))
      return;
    const what = subresource ? `${PACKAGE_RESOURCE}/${subresource}` : PACKAGE_RESOURCE;
    const where = namespace ? `in the namespace "${namespace}"` : 'at the cluster scope';
    throw new Refusal(
      403,
      `User "${caller.username}" cannot ${verb} resource "${what}" in API group "${PACKAGE_GROUP}" ${where}`,
    );
  }
}
