import type {
  InstallChanges,
  MigrationReport,
  OlmStatus,
  UninstallOlmResult,
} from '@olm-ts/run-bundle/olm';
import { formatTable } from '../terminal/output.ts';

export function describeStatus({ controllers, leader, packageApi, catalogs }: OlmStatus): string {
  if (controllers.length === 0) {
    return 'No OLM controller runs in this cluster. Install one with: olm-run olm install --image <reference>';
  }
  const deployments = formatTable(
    ['NAMESPACE', 'DEPLOYMENT', 'OLM', 'VERSION', 'READY', 'IMAGE'],
    controllers.map((each) => [
      each.namespace,
      each.name,
      each.implementation,
      each.version,
      `${each.readyReplicas}/${each.replicas}`,
      each.image,
    ]),
  );
  const sections = [
    deployments,
    ...controllers.map(({ problem }) => problem),
    `${leader ? `Leader: ${leader}\n` : ''}Package API: ${packageApi}`,
    catalogs.length > 0 &&
      formatTable(
        ['CATALOG', 'STATE', 'MESSAGE'],
        catalogs.map(({ name, state, message }) => [name, state, message]),
      ),
  ];
  return sections.filter(Boolean).join('\n\n');
}

export function describeChanges({ settings, objects }: InstallChanges): string {
  if (settings.length + objects.length === 0) return 'No setting or object changes.';
  return [
    'Changes:',
    ...settings.map(
      ({ setting, from, to }) => `${setting}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`,
    ),
    ...objects.map(({ action, object, fields }) => {
      const more = fields.length > 5 ? [`and ${fields.length - 5} more`] : [];
      return [`${action} ${object}`, ...fields.slice(0, 5), ...more].join('\n      ');
    }),
  ].join('\n  ');
}

export function describeUninstall(
  { wasInstalled, operators }: UninstallOlmResult,
  deleted = false,
): string {
  if (!wasInstalled) return 'The controller is not installed, and no finalizer waits for it.';
  if (operators.length === 0) return 'Removed the controller.';
  const fate = deleted
    ? 'and these operators. Their CRDs and custom resources are still there'
    : 'only. These operators run on, but nothing upgrades them or renews their certificates';
  return [`Removed the controller ${fate}:`, ...operators].join('\n  ');
}

export function describeMigration(report: MigrationReport): string {
  const { to, namespace, upstreamImage, operators, catalogs, waitingPlans, differences } = report;
  const list = (heading: string, items: readonly string[]) =>
    [`${heading}:${items.length > 0 ? '' : ' none'}`, ...items].join('\n  ');
  const upstream = `upstream OLM (${upstreamImage})`;
  const direction = to === 'upstream' ? `olm-ts back to ${upstream}` : `${upstream} to olm-ts`;
  return [
    `From ${direction}, in namespace ${namespace}.`,
    list(
      'Operators',
      operators.map(({ name, phase = 'no phase' }) => `${name} (${phase})`),
    ),
    list('Catalogs', catalogs),
    list(
      'Plans that wait for approval',
      waitingPlans.map(({ name, csvs }) => `${name} (${csvs.join(', ')})`),
    ),
    list(
      'What will behave differently',
      differences.map(({ message, objects }) => [`- ${message}`, ...objects].join('\n      ')),
    ),
  ].join('\n\n');
}
