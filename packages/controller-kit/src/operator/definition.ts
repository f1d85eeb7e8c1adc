import {
  isDnsLabel,
  type ClusterServiceVersion,
  type Container,
  type KubeObject,
  type Metadata,
  type ResourceType,
} from '@olm-ts/api';
import type { KubeClient } from '@olm-ts/kube';
import type { EventDetails, Logger } from '../runtime.ts';
import type { Keys } from '../watches.ts';
import { isResource, type Resource } from './resource.ts';

/** An object less what `ensure` fills in. By default it has its owner's name and namespace. */
export type Owned<U extends KubeObject> = Omit<U, keyof KubeObject | 'status'> & {
  metadata?: Partial<Metadata>;
};

type StatusOf<T> = T extends { status?: infer Status }
  ? Omit<NonNullable<Status>, 'conditions'>
  : never;

/** What one reconcile works with. Its functions need no `this`. */
export interface Context<T extends KubeObject> {
  readonly client: KubeClient;
  readonly log: Logger;
  /** Aborts when the operator stops, or stops leading. */
  readonly signal: AbortSignal;
  /**
   * Makes an object exist as given, with this one as its controller, and resolves with it. It writes
   * only what differs, removes what you no longer ask for, and keeps what others added.
   */
  readonly ensure: <U extends KubeObject>(type: ResourceType<U>, object: Owned<U>) => Promise<U>;
  /** Deletes an object if this one controls it. By default it has its owner's name and namespace. */
  readonly remove: (type: ResourceType, name?: Partial<Metadata>) => Promise<void>;
  /** Sets fields of the status, which is written once, when the reconcile ends. */
  readonly setStatus: (fields: StatusOf<T>) => void;
  /** Unless you set `Ready`, it says whether the last reconcile succeeded. */
  readonly setCondition: (
    type: string,
    status: boolean | 'Unknown',
    reason: string,
    message?: string,
  ) => void;
  readonly recordEvent: (reason: string, message: string, type?: EventDetails['type']) => void;
}

/** Another kind whose changes call for a reconcile. */
export type Watched<T> =
  | {
      readonly kind: ResourceType;
      /** The names of the objects that one refers to, in its own namespace. */
      named(object: T): string | readonly string[] | undefined;
    }
  | {
      readonly kind: ResourceType;
      /** The objects to reconcile when this one changes. */
      map(changed: KubeObject): Keys;
    };

/** Keeps the objects of one kind in their desired state. */
export interface KindController<T extends KubeObject = KubeObject> {
  readonly for: ResourceType<T>;
  /** The kinds that it passes to `ensure`. A change to such an object wakes its controller. */
  readonly owns?: readonly ResourceType[];
  readonly watches?: readonly Watched<NoInfer<T>>[];
  /** How many objects are reconciled at once. Default 4. */
  readonly concurrency?: number;
  /** What it throws is logged and retried. It gets a copy of the object. */
  reconcile(
    object: NoInfer<T>,
    context: Context<NoInfer<T>>,
  ): Promise<{ requeueAfterMs: number } | void> | void;
  /** Cleans up. A finalizer holds each deleted object until this has succeeded. */
  finalize?(object: NoInfer<T>, context: Context<NoInfer<T>>): Promise<unknown> | void;
  /** Why OLM must not upgrade the operator now. It sets `Upgradeable` while any object gives a reason. */
  blocksUpgrade?(object: NoInfer<T>): string | false | undefined;
}

/** The write that a webhook is asked about. */
export interface Admission<T> {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE';
  /** What is stored now, unless it is being created. */
  readonly old: T | undefined;
  readonly user: { readonly username?: string; readonly groups?: readonly string[] };
  /** Nothing will be stored. */
  readonly dryRun: boolean;
  readonly client: KubeClient;
}

type Verdict = string | undefined | void;

/** Judges or completes the objects of one kind before they are stored. It must change nothing else. */
export interface Webhook<T extends KubeObject = KubeObject> {
  readonly for: ResourceType<T>;
  /** Default `CREATE` and `UPDATE`. */
  readonly operations?: readonly Admission<T>['operation'][];
  /** Changes the object in place. */
  mutate?(object: NoInfer<T>, admission: Admission<NoInfer<T>>): Promise<void> | void;
  /** Returns the reason to refuse, if there is one. A throw refuses too. */
  validate?(object: NoInfer<T>, admission: Admission<NoInfer<T>>): Promise<Verdict> | Verdict;
}

/** What `defineOperator` takes. */
export interface Operator {
  /** Names its package, Deployment, Lease, finalizers and field manager. Keep it across releases. */
  readonly name: string;
  readonly controllers: readonly KindController[];
  readonly webhooks?: readonly Webhook[];
  /** Kinds that it brings, besides those that its controllers and webhooks are for. */
  readonly resources?: readonly Resource[];
  /** What it does through `client`. Whatever `for`, `owns` and `watches` need is granted anyway. */
  readonly permissions?: readonly {
    readonly kind: ResourceType;
    readonly subresource?: string;
    readonly verbs: readonly string[];
  }[];
  /** Fields for the bundle's ClusterServiceVersion, such as `displayName`, `icon` or `provider`. */
  readonly csv?: Partial<Omit<ClusterServiceVersion['spec'], 'install' | 'version'>>;
  /** Fields for its container, such as `resources` or more `env`. */
  readonly container?: Partial<Omit<Container, 'name' | 'image' | 'ports'>>;
}

/** Gives a controller's functions the type of its kind. */
export const defineController = <T extends KubeObject>(controller: KindController<T>) => controller;

/** Gives a webhook's functions the type of its kind. */
export const defineWebhook = <T extends KubeObject>(webhook: Webhook<T>) => webhook;

/** The name that kubectl and RBAC know a kind by, such as `deployments.apps`. */
export const resourceNameOf = ({ plural, group }: ResourceType) =>
  group ? `${plural}.${group}` : plural;

/** Checks an operator. Export it by default, and `olm-run` can make its image and its bundle. */
export function defineOperator(operator: Operator): Operator {
  const { name, controllers, webhooks = [] } = operator;
  if (!isDnsLabel(name) || name.length > 50) {
    throw new Error(
      `${JSON.stringify(name)} cannot name an operator. Use up to 50 lower-case letters, digits and dashes.`,
    );
  }
  for (const [what, list] of Object.entries({ controllers, webhooks })) {
    const names = list.map((each) => resourceNameOf(each.for));
    const repeated = names.find((each, index) => names.indexOf(each) !== index);
    if (repeated) throw new Error(`Operator ${name} has two ${what} for ${repeated}. Merge them.`);
  }
  for (const { for: owner, owns = [] } of controllers) {
    const outside = owns.find((type) => owner.namespaced && !type.namespaced);
    if (outside) {
      throw new Error(
        `A ${owner.kind} is in a namespace, so it cannot own a ${outside.kind}. ` +
          'List that kind in permissions, write it with the client, and delete it in finalize.',
      );
    }
  }
  return operator;
}

/** The kinds whose CRDs an operator brings. */
export function resourcesOf({ controllers, webhooks = [], resources = [] }: Operator): Resource[] {
  const types = [...resources, ...[...controllers, ...webhooks].map((each) => each.for)];
  return [
    ...new Map(types.filter(isResource).map((type) => [resourceNameOf(type), type])).values(),
  ];
}
