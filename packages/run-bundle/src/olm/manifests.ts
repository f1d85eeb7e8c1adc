import {
  kinds,
  OLM_GROUP,
  typeMeta,
  type CatalogSource,
  type KubeObject,
  type Namespace,
  type OperatorGroup,
  type ResourceType,
} from '@olm-ts/api';
import { accessObjects, copyViewerObjects } from './access-objects.ts';
import { controllerDeployment, networkObjects } from './controller-objects.ts';
import { NAMES, PART_OF, type Installation } from './installation.ts';

export const typeOf = ({ kind }: KubeObject): ResourceType => kinds[kind as keyof typeof kinds];

/** The names of OLM's own CRDs. */
export const OLM_CRDS = Object.values(kinds)
  .filter(({ group }) => group === OLM_GROUP)
  .map(({ plural }) => ({ name: `${plural}.${OLM_GROUP}` }));

/** Every object of an installation but OLM's CRDs, in the order to apply them. */
export function olmManifests(installation: Installation): KubeObject[] {
  const { namespace, protectedNamespaces, defaultCatalog } = installation;
  return [
    namespaceObject(namespace),
    ...lastingObjects(namespace),
    ...accessObjects(namespace),
    ...protectedNamespaces.flatMap(copyViewerObjects),
    ...networkObjects(namespace),
    controllerDeployment(installation),
    ...(defaultCatalog ? [defaultCatalogSource(namespace)] : []),
  ];
}

/** What installed operators rely on, and an uninstall therefore leaves in place. */
function lastingObjects(namespace: string): KubeObject[] {
  const group = typeMeta(kinds.OperatorGroup);
  const groups: OperatorGroup[] = [
    {
      ...group,
      metadata: { name: 'global-operators', namespace: NAMES.operatorsNamespace, labels: PART_OF },
    },
    {
      ...group,
      metadata: { name: 'olm-operators', namespace, labels: PART_OF },
      spec: { targetNamespaces: [namespace] },
    },
  ];
  const config = { ...typeMeta(kinds.OLMConfig), metadata: { name: 'cluster', labels: PART_OF } };
  return [namespaceObject(NAMES.operatorsNamespace), config, ...groups];
}

export function defaultCatalogSource(namespace: string): CatalogSource {
  return {
    ...typeMeta(kinds.CatalogSource),
    metadata: { name: 'operatorhubio-catalog', namespace, labels: PART_OF },
    spec: {
      sourceType: 'grpc',
      image: 'quay.io/operatorhubio/catalog:latest',
      displayName: 'Community Operators',
      publisher: 'OperatorHub.io',
      updateStrategy: { registryPoll: { interval: '60m' } },
      grpcPodConfig: { securityContextConfig: 'restricted' },
    },
  };
}

/** Our pods meet `restricted`, but many catalog and operator images need `baseline`. */
function namespaceObject(name: string): Namespace {
  const labels = { ...PART_OF, 'pod-security.kubernetes.io/enforce': 'baseline' };
  return { ...typeMeta(kinds.Namespace), metadata: { name, labels } };
}
