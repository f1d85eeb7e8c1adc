import type { z } from 'zod';
import type { CustomResourceDefinition } from '../built-in-types.ts';
import { kinds, typeMeta, v1Kinds, type ResourceType } from '../kinds.ts';
import * as schemas from '../schemas/index.ts';
import { operatorConditionV1Schema } from '../schemas/operator-condition.ts';
import { operatorGroupV1alpha2Schema } from '../schemas/operator-group.ts';
import { structuralSchema } from './structural-schema.ts';

export { conditions as conditionsSchema } from '../schemas/common.ts';

/** What `crdOf` makes a CRD of. */
export interface CrdDefinition {
  readonly type: ResourceType;
  /** The schema of each served version. The version of `type` is the stored one. */
  readonly versions: Record<string, z.ZodType>;
  readonly shortNames?: string[] | undefined;
  readonly categories?: string[];
  /** The JSON path of each column that kubectl prints. */
  readonly columns?: Record<string, string>;
}

const AGE = '.metadata.creationTimestamp';
const APPROVED = '.spec.approved';
const UNPACKED = '.status.lastUnpacked';
const COLUMN_TYPES: Record<string, string> = {
  [AGE]: 'date',
  [UNPACKED]: 'date',
  [APPROVED]: 'boolean',
};

const DEFINITIONS: CrdDefinition[] = [
  {
    type: kinds.CatalogSource,
    versions: { v1alpha1: schemas.catalogSourceSchema },
    shortNames: ['catsrc'],
    columns: {
      Display: '.spec.displayName',
      Type: '.spec.sourceType',
      Publisher: '.spec.publisher',
      Age: AGE,
    },
  },
  {
    type: kinds.ClusterServiceVersion,
    versions: { v1alpha1: schemas.clusterServiceVersionSchema },
    shortNames: ['csv', 'csvs'],
    columns: {
      Display: '.spec.displayName',
      Version: '.spec.version',
      Release: '.spec.release',
      Replaces: '.spec.replaces',
      Phase: '.status.phase',
    },
  },
  {
    type: kinds.InstallPlan,
    versions: { v1alpha1: schemas.installPlanSchema },
    shortNames: ['ip'],
    columns: {
      CSV: '.spec.clusterServiceVersionNames[0]',
      Approval: '.spec.approval',
      Approved: APPROVED,
    },
  },
  { type: kinds.OLMConfig, versions: { v1: schemas.olmConfigSchema } },
  {
    type: kinds.OperatorCondition,
    versions: { v1: operatorConditionV1Schema, v2: schemas.operatorConditionSchema },
    shortNames: ['condition'],
  },
  {
    type: kinds.OperatorGroup,
    versions: { v1: schemas.operatorGroupSchema, v1alpha2: operatorGroupV1alpha2Schema },
    shortNames: ['og'],
  },
  { type: kinds.Operator, versions: { v1: schemas.operatorSchema } },
  {
    type: kinds.Subscription,
    versions: { v1alpha1: schemas.subscriptionSchema },
    shortNames: ['sub', 'subs'],
    // Upstream's three come first, because scripts read them by position.
    columns: {
      Package: '.spec.name',
      Source: '.spec.source',
      Channel: '.spec.channel',
      Ready: '.status.conditions[?(@.type=="Ready")].status',
      Version: '.status.runningVersion',
      Reason: '.status.conditions[?(@.type=="Ready")].reason',
    },
  },
];

const statusOf = (type: string) => `.status.conditions[?(@.type=="${type}")].status`;

// Upstream's columns come first, because scripts read them by position.
const V1_DEFINITIONS: CrdDefinition[] = [
  {
    type: v1Kinds.ClusterCatalog,
    versions: { v1: schemas.clusterCatalogSchema },
    columns: { LastUnpacked: UNPACKED, Serving: statusOf('Serving'), Age: AGE },
  },
  {
    type: v1Kinds.ClusterExtension,
    versions: { v1: schemas.clusterExtensionSchema },
    columns: {
      'Installed Bundle': '.status.install.bundle.name',
      Version: '.status.install.bundle.version',
      Installed: statusOf('Installed'),
      Progressing: statusOf('Progressing'),
      Age: AGE,
      Ready: statusOf('Ready'),
    },
  },
];

/** A CRD with a status subresource, from a zod schema for each version. */
export function crdOf(definition: CrdDefinition): CustomResourceDefinition {
  const { type, versions, shortNames, categories, columns } = definition;
  const { group, kind, plural } = type;
  const additionalPrinterColumns =
    columns &&
    Object.entries(columns).map(([name, jsonPath]) => ({
      name,
      type: COLUMN_TYPES[jsonPath] ?? 'string',
      jsonPath,
    }));
  return {
    ...typeMeta(kinds.CustomResourceDefinition),
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: type.namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        ...(categories && { categories }),
        ...(shortNames && { shortNames }),
      },
      versions: Object.entries(versions).map(([name, schema]) => ({
        name,
        served: true,
        storage: name === type.version,
        subresources: { status: {} },
        ...(additionalPrinterColumns && { additionalPrinterColumns }),
        schema: { openAPIV3Schema: structuralSchema(schema) },
      })),
    },
  };
}

const olmCrdOf = (definition: CrdDefinition) => crdOf({ ...definition, categories: ['olm'] });

/** The CRDs of OLM's eight kinds, generated from the schemas. */
export function olmCrds(): CustomResourceDefinition[] {
  return DEFINITIONS.map(olmCrdOf);
}

/** The CRDs of OLM v1's two kinds. Their label tells them from upstream's, which are never overwritten. */
export function extensionCrds(): CustomResourceDefinition[] {
  const labels = { 'app.kubernetes.io/part-of': 'olm-ts' };
  return V1_DEFINITIONS.map(olmCrdOf).map((crd) => ({
    ...crd,
    metadata: { ...crd.metadata, labels },
  }));
}
