import { gvkOf, kinds, resourceType, type ResourceType } from '@olm-ts/api';
import type { CallOptions } from '../connection/request.ts';
import type { Transport } from '../connection/transport.ts';
import { unlessMissing } from '../errors.ts';
import { groupVersionPath } from './paths.ts';

interface ApiResourceList {
  readonly resources?: readonly { name: string; kind: string; namespaced: boolean }[];
}

/** Finds where the server serves a kind. Only hits are cached, as a CRD may arrive at any time. */
export class Discovery {
  readonly #transport: Transport;
  readonly #served = new Map<string, readonly ResourceType[]>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** A kind whose place is known without asking, whether or not this cluster serves it. */
  static wellKnown(apiVersion: string, kind: string): ResourceType | undefined {
    const type = (kinds as Record<string, ResourceType>)[kind];
    return type?.apiVersion === apiVersion ? type : undefined;
  }

  async find(apiVersion: string, kind: string, options: CallOptions) {
    const cached = () => this.#served.get(apiVersion)?.find((type) => type.kind === kind);
    if (cached()) return cached();
    const types = await this.#fetch(apiVersion, options);
    if (types.length > 0) this.#served.set(apiVersion, types);
    else this.#served.delete(apiVersion);
    return cached();
  }

  /** Drops what may be out of date, such as a kind whose CRD was deleted. */
  forget(apiVersion?: string): void {
    if (apiVersion === undefined) this.#served.clear();
    else this.#served.delete(apiVersion);
  }

  async #fetch(apiVersion: string, { signal }: CallOptions): Promise<ResourceType[]> {
    const path = groupVersionPath(gvkOf({ apiVersion, kind: '' }));
    const answer = await unlessMissing(this.#transport.send({ method: 'GET', path, signal }));
    return ((answer as ApiResourceList | undefined)?.resources ?? [])
      .filter(({ name }) => !name.includes('/'))
      .map(({ name, kind, namespaced }) =>
        resourceType(apiVersion, kind, namespaced ? 'Namespaced' : 'Cluster', name),
      );
  }
}
