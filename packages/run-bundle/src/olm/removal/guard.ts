import { kinds, OLM_GROUP, resourceType, typeMeta, v1Kinds, type KubeObject } from '@olm-ts/api';
import { ensureObject, isForbidden, pause, type KubeClient } from '@olm-ts/kube';
import type { Connection } from '../../cluster/cluster-task.ts';
import { NAMES, PART_OF } from '../installation.ts';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const POLICY = resourceType(
  ADMISSION,
  'ValidatingAdmissionPolicy',
  'Cluster',
  'validatingadmissionpolicies',
);
const BINDING = resourceType(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'Cluster');
const CRD = kinds.CustomResourceDefinition;
const GUARD = { name: 'olm-ts-removal-guard' };

/** The annotation that lets a guarded object be deleted. */
export const ALLOW_DELETION = 'olm-ts.dev/allow-deletion';

/**
 * `kubectl delete -f olm.yaml` deletes all that the file names, at once. This policy holds back
 * what would take operators along, and what the controller needs to take its finalizers off. It
 * also holds OLM's CRDs, with which every operator would go.
 */
function guardObjects(namespace: string) {
  const { operatorsNamespace, serviceAccount, clusterRole, clusterRoleBinding, deployment } = NAMES;
  const rule = (group: string, resource: string, ...resourceNames: string[]) => ({
    apiGroups: [group],
    apiVersions: ['*'],
    operations: ['DELETE'],
    resources: [resource],
    resourceNames,
  });
  const isOneOf = (...resources: string[]) =>
    `request.resource.resource in ${JSON.stringify(resources)}`;
  const refuse = (condition: string, message: string) => ({
    expression: `variables.allowed || !(${condition})`,
    reason: 'Forbidden',
    message: `${message} To delete it anyway, annotate it with ${ALLOW_DELETION}=true.`,
  });
  const namespaces = JSON.stringify([namespace, operatorsNamespace]);
  const isOurs = Object.entries(PART_OF)
    .map(([key, value]) => `oldObject.metadata.?labels[?'${key}'].orValue('') == '${value}'`)
    .join(' && ');
  const crds = [
    ...Object.values(kinds).filter(({ group }) => group === OLM_GROUP),
    ...Object.values(v1Kinds),
  ].map(({ plural, group }) => `${plural}.${group}`);
  const isV0Crd = `${isOneOf(CRD.plural)} && oldObject.spec.group == '${OLM_GROUP}'`;
  const allowed = [
    // The guard can outlive the controller, and upstream OLM uses the same names.
    `!(${isOneOf('namespaces', 'operatorgroups')}) && !(${isV0Crd}) && !(${isOurs})`,
    `has(oldObject.metadata.annotations) && '${ALLOW_DELETION}' in oldObject.metadata.annotations`,
    'has(oldObject.metadata.deletionTimestamp)',
    `has(oldObject.metadata.namespace) && !(oldObject.metadata.namespace in ${namespaces})`,
    'namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp)',
  ];
  const metadata = { ...GUARD, labels: PART_OF };
  const spec = {
    failurePolicy: 'Ignore',
    matchConstraints: {
      resourceRules: [
        rule('', 'namespaces', namespace, operatorsNamespace),
        rule(OLM_GROUP, 'operatorgroups', 'olm-operators', 'global-operators'),
        rule('', 'serviceaccounts', serviceAccount),
        rule(kinds.ClusterRole.group, 'clusterroles', clusterRole),
        rule(kinds.ClusterRole.group, 'clusterrolebindings', clusterRoleBinding),
        rule(CRD.group, CRD.plural, ...crds),
        rule('apps', 'deployments', deployment),
      ],
    },
    variables: [{ name: 'allowed', expression: allowed.join(' || ') }],
    validations: [
      refuse(
        isOneOf(CRD.plural),
        'it is kept, since operators would go or fail with it. To remove them all, run "olm-run olm uninstall --delete-operators".',
      ),
      refuse(
        isOneOf('namespaces', 'operatorgroups'),
        'it is kept, since the operators there would go or fail with it.',
      ),
      refuse(
        isOneOf('serviceaccounts', 'clusterroles', 'clusterrolebindings'),
        'it is kept for OLM\'s controller, which deletes it once it has taken its finalizers off. If it stays, run "olm-run olm uninstall".',
      ),
      refuse(
        `${isOneOf('deployments')} && !has(oldObject.status.readyReplicas)`,
        'it is kept, since no pod of it is ready to take OLM\'s finalizers off, and namespaces would hang. Run "olm-run olm uninstall".',
      ),
    ],
  };
  return [
    { ...typeMeta(POLICY), metadata, spec },
    {
      ...typeMeta(BINDING),
      metadata,
      spec: { policyName: GUARD.name, validationActions: ['Deny'] },
    },
  ];
}

/** The controller makes the guard itself: as part of the manifests it would go with them. */
export async function ensureGuard(
  client: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<void> {
  for (const object of guardObjects(namespace)) {
    const type = await client.discover(object.apiVersion, object.kind, { signal });
    // Kubernetes has admission policies from 1.30.
    if (!type) return;
    const live = await client.get<KubeObject>(type, GUARD, { signal });
    await ensureObject<KubeObject>(client, type, object, { live, mayAdopt: () => true, signal });
  }
}

/** Removes the guard, and waits until the API server has noticed. */
export async function liftGuard({ client, signal }: Connection, namespace: string): Promise<void> {
  for (const type of [BINDING, POLICY]) await client.delete(type, GUARD, { signal });
  const account = { namespace, name: NAMES.serviceAccount };
  for (;;) {
    try {
      return void (await client.delete(kinds.ServiceAccount, account, { dryRun: true, signal }));
    } catch (error) {
      if (!isForbidden(error) || !String(error).includes(GUARD.name)) throw error;
      await pause(200, signal);
    }
  }
}
