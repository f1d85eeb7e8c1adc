import { keyOf, type KubeObject } from '@olm-ts/api';
import { heldPaths, keepDroppedFields } from '../crd-safety/kept-fields.ts';
import { prunedFields } from '../crd-safety/pruning.ts';
import type { Refusal, Reading, StoredFacts } from './decision.ts';
import type { Crd } from './versions.ts';

/** The existing custom resources in one version, page by page. */
export type ListResources = (
  version: string,
) => AsyncIterable<KubeObject[]> | Iterable<KubeObject[]>;

export function misfitRefusal({ metadata: { name } }: Crd, misfit: string): Refusal {
  return {
    reason: 'UnsafeCrdChange',
    message: `error validating existing CRs against new CRD's schema for "${name}": ${misfit}`,
    remedy: 'Edit that object to fit the new schema, or choose another version.',
  };
}

const tooRestrictive = ({ apiVersion, kind, metadata }: KubeObject, violation: string) =>
  `error validating ${apiVersion}, Kind=${kind} "${keyOf(metadata)}": updated validation is too restrictive: ${violation}`;

/** Takes the readings, holding one page of objects at a time. It stops at a value that would be lost. */
export async function surveyObjects(
  readings: readonly Reading[],
  listResources: ListResources,
): Promise<StoredFacts> {
  const held: Record<string, string[]> = {};
  let misfit: string | undefined;
  for (const { readAs, version, live, wanted, widened } of readings) {
    const paths = new Set(held[version]);
    let violationsOf;
    for await (const page of listResources(readAs)) {
      for (const resource of page) {
        const holds = heldPaths(live, wanted, resource);
        holds.forEach((path) => paths.add(path));
        violationsOf ??= (await import('../crd-safety/violations.ts')).createMisfitCheck(
          live,
          widened,
        );
        const [violation] = misfit ? [] : await violationsOf(resource);
        if (violation) misfit = tooRestrictive(resource, violation);
        // Nulls are kept only where they are held, which `widened` could not know.
        const schema = holds.some((path) => path.endsWith('=null'))
          ? keepDroppedFields(live, widened, new Set(holds)).schema
          : widened;
        const [lost] = prunedFields(schema, resource);
        if (lost)
          return { misfit, pruned: tooRestrictive(resource, `its field ${lost} would be dropped`) };
      }
    }
    held[version] = [...paths];
  }
  return { held, misfit };
}
