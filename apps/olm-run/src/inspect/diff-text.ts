import { groupBy } from '@olm-ts/api';
import type {
  ChangedObject,
  CrdChange,
  FieldChange,
  Grant,
  OperatorChange,
  Power,
  UpgradeDiff,
} from '@olm-ts/run-bundle/inspect';
import { safeLine } from '../terminal/text.ts';

const SHOWN_FIELDS = 8;
const SHOWN_LOST = 8;
const SHOWN_IMAGES = 6;
const VALUE_LENGTH = 60;
const SIGNS = { added: '+', changed: '~', removed: '-', unknown: '?' };
const CRD = 'CustomResourceDefinition';

/** A line, or a heading with the lines under it. */
type Entry = string | readonly [heading: string, entries: readonly Entry[]];

// Each line is made safe alone, so that text from a bundle cannot start a line of its own.
function render(entries: readonly Entry[], indent = ''): string[] {
  return entries.flatMap((entry) =>
    typeof entry === 'string'
      ? indent + safeLine(entry)
      : [indent + safeLine(entry[0]), ...render(entry[1], `${indent}  `)],
  );
}

function firstOf(entries: readonly Entry[], count: number, all: boolean): readonly Entry[] {
  if (all || entries.length <= count + 1) return entries;
  return [...entries.slice(0, count), `and ${entries.length - count} more (see --all)`];
}

function holderOf({ holder, scope, namespaces = [], via }: Grant): string {
  if (/^(Cluster)?Role /.test(holder)) return `${holder}, for whoever is bound to it`;
  const where = scope === 'cluster' ? 'cluster-wide' : `in ${namespaces.join(', ')}`;
  const reach = holder.startsWith('Everyone ') ? '' : `, ${where}`;
  return `${holder}${reach}${via ? `, through ${via}` : ''}`;
}

function targetOf({ rule }: Grant): string {
  const {
    apiGroups: [group] = [],
    resources = [],
    resourceNames = [],
    nonResourceURLs = [],
  } = rule;
  const target = [
    ...resources.map((each) => (group ? `${each}.${group}` : each)),
    ...nonResourceURLs,
  ].join();
  if (resourceNames.length > 0) return `${target} (only ${resourceNames.join(', ')})`;
  if (target === '*') return resources.length > 0 ? 'every core resource' : 'every URL';
  return target === '*.*' ? 'every resource' : target;
}

function grantEntries(sign: string, grants: readonly Grant[]): Entry[] {
  // A role that is shown with its holders need not be shown again by itself.
  const bound = new Set(grants.map((grant) => `${grant.via} ${JSON.stringify(grant.rule)}`));
  const shown = grants.filter(
    ({ holder, rule }) => !bound.has(`${holder} ${JSON.stringify(rule)}`),
  );
  const verbsOf = ({ rule }: Grant) =>
    rule.verbs.includes('*') ? 'every verb' : rule.verbs.toSorted().join(', ');
  return [...groupBy(shown, holderOf)].map(([holder, own]) => [
    `${sign} ${holder}:`,
    [...groupBy(own, verbsOf)].map(
      ([verbs, same]) => `${verbs} on ${same.map(targetOf).join(', ')}`,
    ),
  ]);
}

function powerEntries(sign: string, powers: readonly Power[]): Entry[] {
  return [...groupBy(powers, ({ subject }) => subject)].map(([subject, own]) => {
    const texts = own.map(({ text }) => text);
    return texts.length === 1
      ? `${sign} ${subject}: ${texts.join()}`
      : [`${sign} ${subject}:`, texts];
  });
}

function crdEntry({ name, changes, safe, unchecked, problems }: CrdChange, all: boolean): Entry {
  const verdict = unchecked ? 'not checked' : safe ? 'safe' : 'UNSAFE';
  return [
    `${name}: ${verdict}`,
    [...firstOf(changes, SHOWN_FIELDS, all), ...problems.map((each) => `! ${each}`)],
  ];
}

/** As JSON. Lines lose their runs of spaces, so those are spelt out if nothing else differs. */
function quoted(before: unknown, after: unknown): string[] {
  const texts = [before, after].map((value) => (value === undefined ? '' : JSON.stringify(value)));
  const looksSame = new Set(texts.map(safeLine)).size === 1;
  return looksSame ? texts.map((text) => text.replace(/\s/g, '␣')) : texts;
}

function fieldEntry({ path, before, after }: FieldChange, all: boolean): string {
  const [old = '', next = ''] = quoted(before, after);
  // Long values are cut around the first place where they differ.
  let same = 0;
  while (same < old.length && old[same] === next[same]) same++;
  const start = Math.max(old.length, next.length) > VALUE_LENGTH ? Math.max(0, same - 20) : 0;
  const cut = (text: string) =>
    all
      ? text
      : `${start > 0 ? '…' : ''}${text.slice(start, start + VALUE_LENGTH)}${text.length > start + VALUE_LENGTH ? '…' : ''}`;
  const place = all
    ? path
    : path
        .replace(/^spec\.install\.spec\./, '')
        .replace('.spec.template.spec.', '…')
        .replace('.schema.openAPIV3Schema.', '…')
        .replaceAll(/\bproperties\./g, '');
  if (old && next) return `~ ${place}: ${cut(old)} -> ${cut(next)}`;
  return next ? `+ ${place}: ${cut(next)}` : `- ${place}: ${cut(old)}`;
}

/** What runs comes before what only describes it. */
function rankOf({ path }: FieldChange): number {
  if (/^spec\.(install\.spec\.deployments|webhookdefinitions)/.test(path)) return 0;
  return /^metadata\.|\.description$|^spec\.(icon|relatedImages|customresourcedefinitions|install\.spec\.\w*ermissions)/.test(
    path,
  )
    ? 2
    : 1;
}

function objectEntry({ kind, name, change, fields }: ChangedObject, all: boolean): Entry {
  const remarks = {
    removed: kind === CRD ? ' (no longer shipped; it stays on the cluster)' : '',
    unknown: ' (shipped; what the cluster has could not be read)',
    added: '',
    changed: '',
  };
  const heading = `${SIGNS[change]} ${kind} ${name}${remarks[change]}`;
  if (!all && change !== 'changed') return heading;
  const lines = fields
    .toSorted((a, b) => rankOf(a) - rankOf(b))
    .map((field) => fieldEntry(field, all));
  return [heading, firstOf(lines, kind === CRD ? SHOWN_FIELDS / 2 : SHOWN_FIELDS, all)];
}

function changeEntry(change: OperatorChange, all: boolean): Entry {
  const { from, to, permissions, powers, crds, images, objects, unknown } = change;
  const section = (title: string, entries: readonly Entry[]): Entry[] =>
    entries.length > 0 ? [[`${title}:`, entries]] : [];
  const gained = [...grantEntries('+', permissions.gained), ...powerEntries('+', powers.gained)];
  const lost = [...grantEntries('-', permissions.lost), ...powerEntries('-', powers.lost)];
  const noGain = unknown.length > 0 ? 'New powers: none in what could be read' : 'New powers: none';
  const signed = (sign: string, names: readonly string[]) =>
    firstOf(
      names.map((name) => `${sign} ${name}`),
      SHOWN_IMAGES,
      all,
    );
  return [
    from ? `${from} -> ${to}` : `${to} (new)`,
    [
      gained.length > 0 ? ['New powers:', gained] : noGain,
      ...section('Powers given up', firstOf(lost, SHOWN_LOST, all)),
      ...section('Not known', unknown),
      ...section(
        'CRDs',
        crds.map((crd) => crdEntry(crd, all)),
      ),
      ...section('Images', [...signed('+', images.added), ...signed('-', images.removed)]),
      objects.length > 0
        ? ['Objects:', objects.map((object) => objectEntry(object, all))]
        : 'Objects: no change',
    ],
  ];
}

/** Powers first, and every new one. Without `all`, long lists and values are cut short. */
export function describeDiff({ installPlan, operators }: UpgradeDiff, all = false): string {
  const blocks = operators.map((change) => render([changeEntry(change, all)]).join('\n'));
  return [...(installPlan ? [`InstallPlan ${installPlan}`] : []), ...blocks].join('\n\n');
}
