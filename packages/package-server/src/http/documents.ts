import * as z from 'zod';
import { PACKAGE_API_VERSION, PACKAGE_GROUP, PACKAGE_RESOURCE } from '../names.ts';
import { statusSchema } from '../packages/schema.ts';

const BASE = `/apis/${PACKAGE_API_VERSION}`;
const KIND = 'PackageManifest';
const GVK = { group: PACKAGE_GROUP, version: 'v1', kind: KIND };
const DEFINITION = `com.coreos.operators.packages.v1.${KIND}`;

/** The discovery and OpenAPI documents, by path. */
export function apiDocuments(): ReadonlyMap<string, object> {
  const version = { groupVersion: PACKAGE_API_VERSION, version: 'v1' };
  const group = { name: PACKAGE_GROUP, versions: [version], preferredVersion: version };
  const resource = { namespaced: true, kind: KIND };
  const resources = [
    {
      ...resource,
      name: PACKAGE_RESOURCE,
      singularName: 'packagemanifest',
      verbs: ['get', 'list'],
    },
    { ...resource, name: `${PACKAGE_RESOURCE}/icon`, singularName: '', verbs: ['get'] },
  ];
  const info = { title: 'Package API', version: 'v1' };
  const schemas = { [DEFINITION]: definition() };
  // `kubectl explain` finds a resource's kind by the operation at its path.
  const paths = {
    [`${BASE}/${PACKAGE_RESOURCE}`]: {
      get: {
        operationId: `list${KIND}ForAllNamespaces`,
        responses: { 200: { description: 'OK' } },
        'x-kubernetes-action': 'list',
        'x-kubernetes-group-version-kind': GVK,
      },
    },
  };
  return new Map<string, object>([
    ['/apis', { apiVersion: 'v1', kind: 'APIGroupList', groups: [group] }],
    [`/apis/${PACKAGE_GROUP}`, { apiVersion: 'v1', kind: 'APIGroup', ...group }],
    [
      BASE,
      { apiVersion: 'v1', kind: 'APIResourceList', groupVersion: PACKAGE_API_VERSION, resources },
    ],
    ['/openapi/v2', { swagger: '2.0', info, paths, definitions: schemas }],
    ['/openapi/v3', { paths: { [BASE.slice(1)]: { serverRelativeURL: `/openapi/v3${BASE}` } } }],
    [`/openapi/v3${BASE}`, { openapi: '3.0.0', info, paths, components: { schemas } }],
  ]);
}

function definition(): object {
  const text = { type: 'string' };
  const object = { type: 'object' };
  const status = z.toJSONSchema(statusSchema, { target: 'openapi-3.0', io: 'input' });
  return {
    ...object,
    description: 'A package that a CatalogSource offers, with its channels and their versions.',
    properties: { apiVersion: text, kind: text, metadata: object, spec: object, status },
    'x-kubernetes-group-version-kind': [GVK],
  };
}
