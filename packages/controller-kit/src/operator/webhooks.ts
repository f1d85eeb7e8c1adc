import {
  isRecord,
  type CustomResourceDefinition,
  type KubeObject,
  type MutatingWebhookConfiguration,
  type ValidatingWebhookConfiguration,
  kinds,
  typeMeta,
} from '@olm-ts/api';
import { toError, type KubeClient } from '@olm-ts/kube';
import type { Runtime } from '../runtime.ts';
import { isSameJson } from '../writes.ts';
import { convert } from './conversion.ts';
import {
  resourceNameOf,
  resourcesOf,
  type Admission,
  type Operator,
  type Webhook,
} from './definition.ts';
import { isResource, needsConverter, problemIn, type Resource } from './resource.ts';

/** Answers the `request` of a review with its `response`. */
export type Handler = (request: never) => Promise<object> | object;

interface AdmissionRequest extends Pick<Admission<unknown>, 'operation'> {
  readonly object?: KubeObject | null;
  readonly oldObject?: KubeObject | null;
  readonly userInfo?: Admission<unknown>['user'];
  readonly dryRun?: boolean;
}

type Step = 'mutate' | 'validate';
type ClientConfig = NonNullable<ValidatingWebhookConfiguration['webhooks']>[number]['clientConfig'];

const CONVERT_PATH = '/convert';
const pathOf = (step: Step, webhook: Webhook) => `/${step}/${resourceNameOf(webhook.for)}`;
const webhooksWith = (step: Step, { webhooks = [] }: Operator) =>
  webhooks.filter((each) => step in each);

/** The JSON patch that makes `after` of `before`. */
function patchOf(before: unknown, after: unknown, path = ''): object[] {
  if (!isRecord(before) || !isRecord(after)) {
    if (after === undefined) return before === undefined ? [] : [{ op: 'remove', path }];
    if (before === undefined) return [{ op: 'add', path, value: after }];
    return isSameJson(before, after) ? [] : [{ op: 'replace', path, value: after }];
  }
  return Object.keys({ ...before, ...after }).flatMap((name) =>
    patchOf(
      before[name],
      after[name],
      `${path}/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`,
    ),
  );
}

/** An object that predates a rule must still be able to go. */
function changesOnlyFinalizers({ object, oldObject }: AdmissionRequest): boolean {
  const rest = ({ metadata: { finalizers, managedFields, ...metadata }, ...body }: KubeObject) => [
    metadata,
    body,
  ];
  return !!object && !!oldObject && isSameJson(rest(object), rest(oldObject));
}

async function admit(step: Step, webhook: Webhook, request: AdmissionRequest, client: KubeClient) {
  const { operation, userInfo: user = {}, dryRun = false } = request;
  const object = request.object ?? request.oldObject;
  if (!object) throw new Error('The review has no object.');
  if (changesOnlyFinalizers(request)) return { allowed: true };
  const admission = { operation, old: request.oldObject ?? undefined, user, dryRun, client };

  if (step === 'mutate') {
    const changed = structuredClone(object);
    await webhook.mutate?.(changed, admission);
    const patch = request.object ? patchOf(object, changed) : [];
    if (patch.length === 0) return { allowed: true };
    return {
      allowed: true,
      patchType: 'JSONPatch',
      patch: Buffer.from(JSON.stringify(patch)).toString('base64'),
    };
  }
  const misfit =
    request.object &&
    isResource(webhook.for) &&
    'spec' in object &&
    webhook.for.spec.safeParse(object.spec).error;
  const message = misfit ? problemIn(misfit) : await webhook.validate?.(object, admission);
  return message ? { allowed: false, status: { code: 403, message } } : { allowed: true };
}

function convertAll(
  resources: readonly Resource[],
  request: { desiredAPIVersion: string; objects: KubeObject[] },
) {
  const convertedObjects = request.objects.map((object) => {
    const resource = resources.find(
      ({ kind, group }) => kind === object.kind && object.apiVersion.startsWith(`${group}/`),
    );
    if (!resource) throw new Error(`This operator does not convert ${object.kind}.`);
    return convert(resource, object, request.desiredAPIVersion);
  });
  return { convertedObjects, result: { status: 'Success' } };
}

/** What answers on each path of an operator's webhook server. What fails is refused, with the cause. */
export function handlersOf(operator: Operator, { client, log }: Pick<Runtime, 'client' | 'log'>) {
  const handlers = new Map<string, Handler>();
  function failure(err: unknown, path: string) {
    log.error({ err, path }, 'a webhook failed');
    return { status: 'Failure', code: 500, message: toError(err).message };
  }
  for (const step of ['mutate', 'validate'] as const) {
    for (const webhook of webhooksWith(step, operator)) {
      const path = pathOf(step, webhook);
      handlers.set(path, (request: AdmissionRequest) =>
        admit(step, webhook, request, client).catch((error: unknown) => ({
          allowed: false,
          status: failure(error, path),
        })),
      );
    }
  }
  const converted = resourcesOf(operator).filter(needsConverter);
  if (converted.length > 0) {
    handlers.set(CONVERT_PATH, (request: Parameters<typeof convertAll>[1]) => {
      try {
        return convertAll(converted, request);
      } catch (error) {
        return { result: failure(error, CONVERT_PATH) };
      }
    });
  }
  return handlers;
}

/** An operator's CRDs and webhook configurations, which send each call where `reach` says. */
export function apiObjectsOf(operator: Operator, reach: (path: string) => ClientConfig) {
  const crds = resourcesOf(operator).map((resource): CustomResourceDefinition => {
    if (!needsConverter(resource)) return resource.crd;
    const webhook = { clientConfig: reach(CONVERT_PATH), conversionReviewVersions: ['v1'] };
    return {
      ...resource.crd,
      spec: { ...resource.crd.spec, conversion: { strategy: 'Webhook', webhook } },
    };
  });
  const configurationOf = (
    step: Step,
  ): MutatingWebhookConfiguration | ValidatingWebhookConfiguration => ({
    ...typeMeta(
      step === 'mutate' ? kinds.MutatingWebhookConfiguration : kinds.ValidatingWebhookConfiguration,
    ),
    metadata: { name: operator.name },
    webhooks: webhooksWith(step, operator).map((webhook) => {
      const { for: type, operations = ['CREATE', 'UPDATE'] } = webhook;
      return {
        name: `${step}-${resourceNameOf(type)}.${operator.name}.olm-ts.dev`,
        clientConfig: reach(pathOf(step, webhook)),
        rules: [
          {
            apiGroups: [type.group],
            apiVersions: [type.version],
            resources: [type.plural],
            operations: [...operations],
          },
        ],
        admissionReviewVersions: ['v1'],
        failurePolicy: 'Fail',
        matchPolicy: 'Equivalent',
        sideEffects: 'None',
      };
    }),
  });
  const configurations = [configurationOf('mutate'), configurationOf('validate')].filter(
    ({ webhooks }) => webhooks?.length,
  );
  return { crds, configurations };
}
