import { OLM_GROUP, type Metadata } from '@olm-ts/api';
import { componentLabelKey } from '@olm-ts/naming';

const PREFIX = `${OLM_GROUP}/`;

/** A name that was cut to a label's 63 characters may also have lost punctuation at its end. */
const SHORTEST_CUT_NAME = 61;
/** An install bears one component label. A few more may be an administrator's. */
const MAX_COMPONENT_LABELS = 8;

/** The label that makes an object part of the Operator `<package>.<namespace>`. */
export function componentLabels(packageName: string, namespace: string): Record<string, string> {
  return { [componentLabelKey(`${packageName}.${namespace}`)]: '' };
}

/** The names of the Operators that an object is part of. */
export function operatorNamesOf({ labels }: Pick<Metadata, 'labels'>): string[] {
  return Object.keys(labels ?? {})
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length));
}

/** Whether a name is `<package>.<namespace>`, or what a label has room for of it. */
export function isNameOfInstall(name: string, namespace: string): boolean {
  const suffix = /\.([^.]*)$/.exec(name)?.[1];
  return name.length < SHORTEST_CUT_NAME
    ? suffix === namespace
    : namespace.startsWith(suffix ?? '');
}

/** The component labels that an object passes on to what it owns: never another namespace's. */
export function componentLabelsOf(metadata: Metadata): Record<string, string> {
  const { namespace } = metadata;
  const names = operatorNamesOf(metadata)
    .filter((name) => !namespace || !name.includes('.') || isNameOfInstall(name, namespace))
    .slice(0, MAX_COMPONENT_LABELS);
  return Object.fromEntries(names.map((name) => [PREFIX + name, '']));
}
