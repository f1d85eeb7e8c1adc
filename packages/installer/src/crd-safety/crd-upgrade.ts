import type { CustomResourceDefinition } from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import type { Refusal } from '../crd/decision.ts';
import { misfitRefusal, surveyObjects, type ListResources } from '../crd/survey.ts';
import { hasWebhook, schemaOf, servedOf } from '../crd/versions.ts';
import { keepDroppedFields } from './kept-fields.ts';

/** What a new CRD would do to the objects that exist. */
export interface CrdProblem extends Omit<Refusal, 'reason'> {
  /** False if a conversion webhook may well make the objects fit. */
  readonly blocks: boolean;
}

/** A change to a CRD, and a way to read its objects. */
export interface CrdUpgrade {
  readonly live: CustomResourceDefinition;
  readonly next: CustomResourceDefinition;
  readonly listResources: ListResources;
  /** Also refuses a schema that would drop stored fields. */
  readonly keepFields?: boolean | undefined;
}

const servedSchemas = (crd: CustomResourceDefinition) =>
  new Map(servedOf(crd).map((version) => [version.name, schemaOf(version)]));

function droppedVersions({ live, next }: CrdUpgrade): CrdProblem[] {
  const { name } = live.metadata;
  return (live.status?.storedVersions ?? [])
    .filter((stored) => !next.spec.versions.some((version) => version.name === stored))
    .map((version) => ({
      message: `risk of data loss updating "${name}": new CRD removes version ${version} that is listed as a stored version on the existing CRD`,
      remedy: `Rewrite the objects in a version that stays, then remove ${version} from the CRD's status.storedVersions.`,
      blocks: true,
    }));
}

/**
 * What writing a CRD exactly as it is shipped, as upstream OLM does, would do to the custom
 * resources that exist. Empty if it is safe.
 */
export async function checkCrdUpgrade(upgrade: CrdUpgrade): Promise<CrdProblem[]> {
  const { live, next, keepFields } = upgrade;
  const before = servedSchemas(live);
  const readings = [...servedSchemas(next)].flatMap(([version, wanted]) => {
    const old = before.get(version);
    if (!old || contentHash(old) === contentHash(wanted)) return [];
    const widened = keepFields ? wanted : keepDroppedFields(old, wanted).schema;
    return { readAs: version, version, live: old, wanted, widened };
  });
  const { misfit, pruned } = await surveyObjects(readings, upgrade.listResources);
  const cause = pruned ?? misfit;
  if (!cause) return droppedVersions(upgrade);
  const { message, remedy } = misfitRefusal(live, cause);
  const blocks = !hasWebhook(next) || keepFields === true;
  return [...droppedVersions(upgrade), { message, remedy, blocks }];
}
