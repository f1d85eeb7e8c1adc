import type { Bundle } from '@olm-ts/bundle';
import { ICON_TYPES } from '../catalog/icon-types.ts';
import { error, warning, type SuiteOptions, type Verdict } from './suite.ts';

const CAPABILITIES = [
  'Basic Install',
  'Seamless Upgrades',
  'Full Lifecycle',
  'Deep Insights',
  'Auto Pilot',
];
// prettier-ignore
const CATEGORIES = [
  'AI/Machine Learning', 'Application Runtime', 'Big Data', 'Cloud Provider', 'Database',
  'Developer Tools', 'Integration & Delivery', 'Logging & Tracing', 'Modernization & Migration',
  'Monitoring', 'Networking', 'Observability', 'OpenShift Optional', 'Security', 'Storage',
  'Streaming & Messaging',
];
const ADDRESS = /^[^\s@<>,;]+@[^\s@<>,;]+$/;

/** Either `a@b` or `Name <a@b>`. */
const isEmail = (text: string) => ADDRESS.test(/<([^<>]*)>\s*$/.exec(text)?.[1] ?? text.trim());

/** What a listing on OperatorHub shows. */
export function* checkListing({ csv: { spec } }: Bundle): Generator<Verdict> {
  if (!spec.provider?.name?.trim()) yield error('Set spec.provider.name.');
  if (spec.version === '0.0.0') yield error('Set spec.version above 0.0.0.');
  for (const [index, { name, email }] of (spec.maintainers ?? []).entries()) {
    if (!name || !email) yield error(`Give spec.maintainers[${index}] both a name and an email.`);
    if (email && !isEmail(email))
      yield error(`spec.maintainers[${index}].email "${email}" is no address. Correct it.`);
  }
  for (const [index, { name, url }] of (spec.links ?? []).entries()) {
    if (!name || !url) yield error(`Give spec.links[${index}] both a name and a url.`);
    if (url && !URL.canParse(url) && !url.startsWith('/')) {
      yield error(`spec.links[${index}].url "${url}" is no URL. Start it with https://.`);
    }
  }
  const [icon, second] = spec.icon ?? [];
  const types = new Set(Object.values(ICON_TYPES));
  if (!icon) yield warning('Add an icon in spec.icon.');
  else if (!icon.base64data || !icon.mediatype)
    yield error('Give spec.icon both base64data and a mediatype.');
  if (second) yield error('spec.icon has several icons. Keep one.');
  if (icon?.mediatype && !types.has(icon.mediatype)) {
    yield error(`spec.icon is of type "${icon.mediatype}". Use one of ${[...types].join(', ')}.`);
  }
}

export function* checkCapabilities({ csv }: Bundle): Generator<Verdict> {
  const level = csv.metadata.annotations?.capabilities;
  if (level === undefined || CAPABILITIES.includes(level)) return;
  yield error(`The capabilities annotation is "${level}". Use one of ${CAPABILITIES.join(', ')}.`);
}

export function* checkCategories(
  { csv }: Bundle,
  { categories = CATEGORIES }: SuiteOptions,
): Generator<Verdict> {
  for (const category of csv.metadata.annotations?.categories?.split(',') ?? []) {
    if (categories.includes(category.trim())) continue;
    yield error(
      `The categories annotation has "${category.trim()}". Choose from ${categories.join(', ')}.`,
    );
  }
}
