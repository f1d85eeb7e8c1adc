import { keyOf } from '@olm-ts/api';
import { convert as run, type Conversion, type ConvertOptions } from '@olm-ts/run-bundle/inspect';
import { runOnCluster } from '../cluster.ts';
import { pullOptionsOf, type CommonFlags, type RegistryFlags } from '../flags.ts';
import { printDocument } from '../terminal/documents.ts';
import { printJson, printNote, printResult, printWarning } from '../terminal/output.ts';

type Choices = Pick<
  ConvertOptions,
  'to' | 'dryRun' | 'catalog' | 'catalogNamespace' | 'discardEdits'
>;

const subjectOf = ({ request }: Conversion) => `${request.kind} ${keyOf(request)}`;

function describeRestarts({ restarts }: Conversion): string {
  return `The pods of Deployment ${restarts.join(', ')} will restart: their template gains the OperatorGroup's name and OPERATOR_CONDITION_NAME.`;
}

function describePlan(conversion: Conversion, { discardEdits }: Choices): string {
  const { bundle, objects, differences, restarts } = conversion;
  if (objects.length === 0) return `${subjectOf(conversion)} exists already.`;
  const pods = restarts.length > 0 ? describeRestarts(conversion) : 'No pod restarts.';
  return [
    `${subjectOf(conversion)} takes over ${bundle}. What will differ:`,
    ...differences.map((each) => `  - ${each}`),
    ...(discardEdits && conversion.to === 'v1' ? [] : [pods]),
  ].join('\n');
}

export async function convert(name: string, flags: CommonFlags & RegistryFlags & Choices) {
  const { to, dryRun, catalog, catalogNamespace, discardEdits } = flags;
  const choices = { to, dryRun, catalog, catalogNamespace, discardEdits };
  const result = await runOnCluster(flags, (task, announce) =>
    run(name, {
      ...{ ...task, ...choices, pull: pullOptionsOf(flags) },
      onPlan(plan) {
        if (dryRun) return;
        announce(describePlan(plan, choices));
        if (flags.output === 'json' && plan.restarts.length > 0)
          printWarning(describeRestarts(plan));
      },
    }),
  );
  if (!dryRun) return printResult(flags, result, () => `${subjectOf(result)} has the operator.`);
  if (flags.output === 'json') return printJson(result);
  printNote(describePlan(result, choices));
  for (const object of result.objects) printDocument(object, 'yaml');
}
