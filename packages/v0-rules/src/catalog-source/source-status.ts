import {
  datedConditions,
  findCondition,
  timestamp,
  type CatalogSource,
  type CatalogSourceStatus,
  type Condition,
} from '@olm-ts/api';
import { catalogLocationOf, pollingOf, type ExpandedTemplate } from './source-spec.ts';

type ConfigMapReference = NonNullable<CatalogSourceStatus['configMapReference']>;
type PullPath = { readonly way: 'direct' | 'node'; readonly because: string };
type Undated = Omit<Condition, 'lastTransitionTime'>;

const OWN_CONDITIONS = [
  'PullPath',
  'SignatureVerified',
  'PackagesSkipped',
  'TemplatesHaveResolved',
  'ResolvedImage',
];
const MAX_LISTED_PROBLEMS = 5;

/** What is known of a CatalogSource's content. */
export interface SourceObservation {
  /** The content in use, which outlives a failure. */
  readonly content?: { readonly digest?: string | undefined; readonly problems: readonly string[] };
  readonly problem?: string | undefined;
  readonly path?: PullPath | undefined;
  /** What an image policy made of it. Every reason but `Signed` is a refusal. */
  readonly signature?: { readonly reason: string; readonly message: string } | undefined;
  /** The Service that is in front of the pod, on the node path. */
  readonly service?: { readonly name: string; readonly port: number };
  readonly configMap?: Omit<ConfigMapReference, 'lastUpdateTime'> | undefined;
  readonly template?: ExpandedTemplate | undefined;
  /** A pod was just started to look for a newer image. */
  readonly polled?: boolean | undefined;
}

function pathCondition({ way, because }: PullPath, digest: string | undefined): Undated {
  const how = way === 'direct' ? 'OLM pulls the image itself' : 'A pod serves the image';
  const message = `${how}, because ${because}.${digest ? ` It has read ${digest}.` : ''}`;
  const reason = way === 'direct' ? 'Direct' : 'Node';
  return { type: 'PullPath', status: 'True', reason, message };
}

function signatureCondition({
  reason,
  message,
}: NonNullable<SourceObservation['signature']>): Undated {
  return {
    type: 'SignatureVerified',
    status: reason === 'Signed' ? 'True' : 'False',
    reason,
    message,
  };
}

function skippedCondition(problems: readonly string[]): Undated {
  const more = problems.length - MAX_LISTED_PROBLEMS;
  const listed = [...problems.slice(0, MAX_LISTED_PROBLEMS), ...(more > 0 ? [`${more} more`] : [])];
  const message = `Part of the catalog is left out: ${listed.join('; ')}`;
  return { type: 'PackagesSkipped', status: 'True', reason: 'InvalidContent', message };
}

function templateConditions({ image, unresolved }: ExpandedTemplate): Undated[] {
  const resolved = unresolved.length === 0;
  const verdict = resolved
    ? ({ status: 'True', reason: 'AllTemplatesResolved' } as const)
    : ({ status: 'False', reason: 'UnableToResolve' } as const);
  const names = unresolved.map((name) => `"${name}"`).join(', ');
  const message = resolved
    ? 'catalog image reference was successfully resolved'
    : `cannot construct catalog image reference, because variable(s) ${names} could not be resolved`;
  return [
    { type: 'TemplatesHaveResolved', ...verdict, message },
    { type: 'ResolvedImage', ...verdict, message: image },
  ];
}

function conditionsOf(source: CatalogSource, observed: SourceObservation, now: Date): Condition[] {
  const { path, signature, content, template } = observed;
  const before = source.status?.conditions ?? [];
  const observedGeneration = source.metadata.generation;
  const own = [
    ...(path ? [{ ...pathCondition(path, content?.digest), observedGeneration }] : []),
    ...(signature ? [signatureCondition(signature)] : []),
    ...(content?.problems.length ? [skippedCondition(content.problems)] : []),
    ...(template ? templateConditions(template) : []),
  ];
  const others = before.filter(({ type }) => !OWN_CONDITIONS.includes(type));
  return [...others, ...datedConditions(own, before, now)];
}

function failureOf(source: CatalogSource, { problem, content }: SourceObservation) {
  const { type } = catalogLocationOf(source);
  if (!problem) {
    const message = pollingOf(source).problem;
    return message ? { reason: 'InvalidIntervalError', message } : {};
  }
  const message = content ? `${problem} The content last read stays in use.` : problem;
  if (type === 'invalid') return { reason: 'SpecInvalidError', message };
  return { reason: type === 'configMap' ? 'ConfigMapError' : 'RegistryServerError', message };
}

/** Times have whole seconds, so two events of one second need help to show their order. */
function laterThan(earlier: string | undefined, time: string): string {
  return earlier && earlier >= time ? timestamp(new Date(Date.parse(earlier) + 1000)) : time;
}

/** `updatedAt` is when a ConfigMap changed. Clients wait for a connection that is later than that. */
function connectionOf(
  source: CatalogSource,
  observed: SourceObservation,
  time: string,
  updatedAt: string | undefined,
) {
  const { registryService: service, connectionState: connection } = source.status ?? {};
  const { namespace } = source.metadata;
  const { name: serviceName, port } = (observed.path?.way === 'node' && observed.service) || {};
  const location = catalogLocationOf(source);
  const address =
    location.type === 'address'
      ? location.address
      : serviceName && `${serviceName}.${namespace}.svc:${port}`;
  const withoutProblem = observed.content ? 'READY' : 'CONNECTING';
  const state = observed.problem ? 'TRANSIENT_FAILURE' : withoutProblem;
  const sameConnection =
    !updatedAt && connection?.lastObservedState === state && connection.address === address;
  return {
    registryService: {
      protocol: 'grpc',
      ...(serviceName && { serviceName, serviceNamespace: namespace, port: String(port) }),
      createdAt: (service?.serviceName === serviceName && service?.createdAt) || time,
    },
    connectionState: {
      ...(address && { address }),
      lastObservedState: state,
      lastConnect: (sameConnection && connection.lastConnect) || laterThan(updatedAt, time),
    },
  };
}

/**
 * A CatalogSource's status. Times move only with what they date, and while content is loading a
 * status for the same spec stands, so neither a quiet poll nor a restart changes anything.
 */
export function catalogSourceStatus(
  source: CatalogSource,
  observed: SourceObservation,
  now: Date,
): CatalogSourceStatus | undefined {
  const { status: before, metadata } = source;
  const pathBefore = findCondition(before?.conditions, 'PullPath');
  const isLoading = !observed.content && !observed.problem;
  const specChanged = pathBefore && pathBefore.observedGeneration !== metadata.generation;
  const podIsNew = observed.path?.way === 'node' && pathBefore?.reason !== 'Node';
  const time = timestamp(now);
  if (isLoading && !specChanged && !podIsNew) {
    return observed.polled ? { ...before, latestImageRegistryPoll: time } : before;
  }

  const conditions = conditionsOf(source, observed, now);
  const { configMap, content } = observed;
  const known = before?.configMapReference;
  const isUpdate = known && configMap && known.resourceVersion !== configMap.resourceVersion;
  const updatedAt = isUpdate ? laterThan(known.lastUpdateTime, time) : undefined;
  const lastUpdateTime = updatedAt ?? known?.lastUpdateTime ?? time;
  const isNewImage = content?.digest && !pathBefore?.message.includes(content.digest);
  const lastPoll = observed.polled || isNewImage ? time : before?.latestImageRegistryPoll;
  return {
    ...failureOf(source, observed),
    ...(catalogLocationOf(source).type !== 'invalid' &&
      connectionOf(source, observed, time, updatedAt)),
    ...(configMap && { configMapReference: { ...configMap, lastUpdateTime } }),
    ...(lastPoll && pollingOf(source).intervalMs && { latestImageRegistryPoll: lastPoll }),
    ...(conditions.length > 0 && { conditions }),
  };
}
