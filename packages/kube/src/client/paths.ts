import type { ObjectName, ResourceType } from '@olm-ts/api';
import { KubeError } from '../errors.ts';

/** Escapes one path segment. Kubernetes forbids the names that escaping cannot make safe. */
function segment(value: string | undefined, what: string): string {
  if (!value || value === '.' || value === '..' || /[/%]/.test(value)) {
    throw new KubeError(
      'INVALID_NAME',
      `${JSON.stringify(value ?? '')} cannot be ${what}. ` +
        'Give one that is not empty, "." or "..", and holds no "/" or "%".',
    );
  }
  return encodeURIComponent(value);
}

export function groupVersionPath({ group, version }: { group: string; version: string }): string {
  const root = group ? `/apis/${segment(group, 'an API group')}` : '/api';
  return `${root}/${segment(version, 'an API version')}`;
}

/** Without a namespace, the collection spans all of them. */
export function collectionPath(type: ResourceType, namespace?: string): string {
  // The server would answer that such a namespace is empty.
  if (type.namespaced && namespace && /[,*\s]/.test(namespace)) {
    throw new KubeError(
      'INVALID_NAME',
      `${JSON.stringify(namespace)} is not one namespace. Use a call or an Informer for each, ` +
        'or give no namespace for all.',
    );
  }
  const scope =
    type.namespaced && namespace ? `/namespaces/${segment(namespace, 'a namespace')}` : '';
  return `${groupVersionPath(type)}${scope}/${segment(type.plural, 'a resource')}`;
}

/** The collection that an object is created in. */
export function homePath(type: ResourceType, { name, namespace }: ObjectName): string {
  if (type.namespaced) segment(namespace, `the namespace of ${type.kind} ${JSON.stringify(name)}`);
  return collectionPath(type, namespace);
}

export function objectPath(type: ResourceType, object: ObjectName, subresource?: string): string {
  const path = `${homePath(type, object)}/${segment(object.name, `the name of a ${type.kind}`)}`;
  return subresource ? `${path}/${segment(subresource, 'a subresource')}` : path;
}
