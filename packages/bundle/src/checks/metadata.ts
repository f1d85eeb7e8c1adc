import { isDnsLabel, parseRange, recordOf, textOf } from '@olm-ts/api';
import type { Findings, Report } from '../findings.ts';
import { ANNOTATION_PREFIX, type BundleMetadata } from '../metadata.ts';

const FIXED_ANNOTATIONS = {
  'mediatype.v1': 'registry+v1',
  'manifests.v1': 'manifests/',
  'metadata.v1': 'metadata/',
};
const DEPENDENCY_FIELDS = new Map([
  ['olm.gvk', ['group', 'version', 'kind']],
  ['olm.package', ['packageName', 'version']],
  ['olm.label', ['label']],
  ['olm.constraint', []],
]);
const CONSTRAINT_SORTS = ['gvk', 'package', 'cel', 'all', 'any', 'not'];

export function checkAnnotations({ annotations }: BundleMetadata, findings: Findings): void {
  const report = findings.about(annotations?.file ?? 'metadata/annotations.yaml');
  const values = annotations?.value ?? {};
  const { 'package.v1': name, 'channels.v1': channels, 'channel.default.v1': preferred } = values;
  if (!name) {
    report('fatal', `Set ${ANNOTATION_PREFIX}package.v1 under "annotations" to the package name.`);
  } else if (!isDnsLabel(name)) {
    report('error', `Package "${name}" is not a DNS label. Use a-z, 0-9 and "-", 63 at most.`);
  }
  if (!annotations) return;

  for (const [key, wanted] of Object.entries(FIXED_ANNOTATIONS)) {
    if (values[key]?.replace(/\/$/, '') === wanted.replace(/\/$/, '')) continue;
    report('error', `Set ${ANNOTATION_PREFIX}${key} to "${wanted}".`);
  }
  if (!channels?.replace(/[\s,]/g, '')) {
    report('error', `Set ${ANNOTATION_PREFIX}channels.v1 to one or more channels.`);
  } else if (/\s,|,\s/.test(channels)) {
    report('warning', 'OLM v0 reads the spaces between channels as part of them. Remove them.');
  }
  if (preferred === '') {
    report(
      'error',
      `${ANNOTATION_PREFIX}channel.default.v1 is empty. Name a channel, or remove it.`,
    );
  }
}

export function checkRange(range: string, what: string, report: Report): void {
  try {
    for (const warning of parseRange(range).warnings) report('warning', `${what}: ${warning}`);
  } catch (error) {
    report('error', `${what}: ${(error as Error).message}`);
  }
}

/** A constraint and all those that it is made of. */
export function constraintsIn(value: unknown): Record<string, unknown>[] {
  const constraint = recordOf(value);
  const parts = [constraint.all, constraint.any, constraint.not].flatMap(
    (compound) => recordOf(compound).constraints ?? [],
  );
  return [constraint, ...parts.flatMap(constraintsIn)];
}

export function checkConstraint(value: unknown, what: string, report: Report): void {
  for (const constraint of constraintsIn(value)) {
    if (CONSTRAINT_SORTS.filter((sort) => constraint[sort]).length !== 1) {
      report('error', `${what}: give each constraint one of ${CONSTRAINT_SORTS.join(', ')}.`);
    }
    if (constraint.package)
      checkRange(textOf(recordOf(constraint.package).versionRange), what, report);
  }
}

export function checkDependencies({ dependencies }: BundleMetadata, findings: Findings): void {
  const report = findings.about(dependencies?.file);
  for (const [index, { type, value }] of (dependencies?.value ?? []).entries()) {
    const what = `dependencies[${index}]`;
    const fields = recordOf(value);
    const needed = DEPENDENCY_FIELDS.get(type);
    if (!needed) {
      const known = [...DEPENDENCY_FIELDS.keys()].join(', ');
      report('error', `${what} has the unknown type "${type}". Use one of ${known}.`);
    }
    for (const name of needed ?? []) {
      if (!textOf(fields[name])) report('error', `${what} needs text in value.${name}.`);
    }
    const range = textOf(fields.version);
    if (type === 'olm.package' && range) checkRange(range, what, report);
    if (type === 'olm.constraint') checkConstraint(value, what, report);
  }
}
