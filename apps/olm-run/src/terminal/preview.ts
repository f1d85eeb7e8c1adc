import type { SubscriptionOutcome } from '@olm-ts/resolver';
import type {
  ExtensionPreview,
  NamespacePreview,
  Preview,
  PreviewedBundle,
} from '@olm-ts/run-bundle/preview';
import { formatTable } from './output.ts';
import { safeLine } from './text.ts';

const HEADINGS = ['STEP', 'BUNDLE', 'CHANNEL', 'CATALOG', 'ACTION'];

export function formatPreview({ namespaces, extensions }: Preview, { why = false }): string {
  return namespaces
    .flatMap((preview) => [
      ...(namespaces.length > 1 ? [`Namespace ${preview.namespace}`] : []),
      ...paragraphsOf(preview, why),
    ])
    .concat(extensions.map(formatExtension))
    .join('\n\n');
}

function formatExtension({ name, installed, steps, failure }: ExtensionPreview): string {
  const subject = `ClusterExtension ${name}`;
  if (failure) return section(`Cannot resolve ${subject}`, sentencesOf(failure));
  if (steps.length === 0)
    return safeLine(`${subject} stays at ${installed}: no upgrade follows it.`);
  const rows = steps.map((step, index) => {
    const from = steps[index - 1]?.name ?? installed;
    return [
      index + 1,
      step.name,
      step.channel,
      step.catalog,
      from ? `move from ${from}` : 'install',
    ];
  });
  return `${safeLine(subject)}\n${formatTable(HEADINGS, rows)}`;
}

function paragraphsOf({ steps, outcomes, failures }: NamespacePreview, why: boolean): string[] {
  const rows = steps.flatMap((step, index) =>
    step.map((bundle) => [
      index + 1,
      bundle.name,
      bundle.channel,
      bundle.catalog.name,
      actionOf(bundle),
    ]),
  );
  const installed = new Set(steps.flat().map(({ name }) => name));
  return [
    rows.length > 0 ? formatTable(HEADINGS, rows) : '',
    ...(why ? steps.flat().map((bundle) => section(bundle.name, bundle.why)) : []),
    ...outcomes.map((outcome) => formatOutcome(outcome, installed.has(outcome.operator.name))),
    ...failures.map(({ subscriptions, message }) =>
      section(
        `Cannot resolve ${subscriptions.join(', ') || 'the installed operators'}`,
        sentencesOf(message),
      ),
    ),
  ].filter(Boolean);
}

function actionOf({ rollback, replaces, subscriptions }: PreviewedBundle): string {
  if (replaces) return `${rollback ? 'roll back' : 'upgrade'} from ${replaces}`;
  return subscriptions.length > 0 ? 'install' : 'install as a dependency';
}

function formatOutcome(outcome: SubscriptionOutcome, moved: boolean): string {
  const { subscription, operator, heldBack, beyond, outOfRange } = outcome;
  const notes = [
    ...(outOfRange ? [outOfRange] : sentencesOf(heldBack?.message ?? '')),
    ...(beyond ? [`The newest beyond its version range is ${beyond.name}.`] : []),
  ];
  if (notes.length > 0) return section(`${subscription} stays at ${operator.name}`, notes);
  return moved ? '' : safeLine(`${subscription} stays at ${operator.name}: no upgrade follows it.`);
}

function sentencesOf(message: string): string[] {
  return message.split(/(?<=\.) /).filter(Boolean);
}

function section(title: string, lines: readonly string[]): string {
  return [`${title}:`, ...lines].map(safeLine).join('\n  ');
}
