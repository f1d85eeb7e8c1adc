import type { z } from 'zod';
import type { catalogSourceSchema } from './catalog-source.ts';
import type { clusterCatalogSchema } from './cluster-catalog.ts';
import type { clusterExtensionSchema } from './cluster-extension.ts';
import type * as csv from './cluster-service-version.ts';
import type { condition } from './common.ts';
import type { installPlanSchema, planStep } from './install-plan.ts';
import type { olmConfigSchema } from './olm-config.ts';
import type { operatorConditionSchema } from './operator-condition.ts';
import type { operatorGroupSchema } from './operator-group.ts';
import type { operatorSchema } from './operator.ts';
import type * as policy from './policy.ts';
import type * as subscription from './subscription.ts';

/** Where a catalog of operators comes from. */
export type CatalogSource = z.infer<typeof catalogSourceSchema>;
export type CatalogSourceStatus = NonNullable<CatalogSource['status']>;

/** A CSV: one version of an operator, with what it runs, owns and needs. */
export type ClusterServiceVersion = z.infer<typeof csv.clusterServiceVersionSchema>;
export type CsvStatus = NonNullable<ClusterServiceVersion['status']>;
export type CrdDescription = z.infer<typeof csv.crdDescription>;
export type ApiServiceDescription = z.infer<typeof csv.apiServiceDescription>;
export type Permission = z.infer<typeof csv.permission>;
export type RequirementStatus = z.infer<typeof csv.requirementStatus>;
export type StrategyDeployment = z.infer<typeof csv.strategyDeployment>;
export type WebhookDescription = z.infer<typeof csv.webhookDescription>;

/** The objects that one install or upgrade writes, and its approval. */
export type InstallPlan = z.infer<typeof installPlanSchema>;
export type InstallPlanStatus = NonNullable<InstallPlan['status']>;
export type PlanStep = z.infer<typeof planStep>;

/** A request to install a package and follow one of its channels. */
export type Subscription = z.infer<typeof subscription.subscriptionSchema>;
export type SubscriptionStatus = NonNullable<Subscription['status']>;
export type SubscriptionCondition = z.infer<typeof subscription.subscriptionCondition>;
export type SubscriptionConfig = z.infer<typeof subscription.subscriptionConfig>;

/** OLM v1's catalog, which the whole cluster shares. */
export type ClusterCatalog = z.infer<typeof clusterCatalogSchema>;
/** OLM v1's request to install a package and keep it up to date. */
export type ClusterExtension = z.infer<typeof clusterExtensionSchema>;

/** OLM's settings for the whole cluster. */
export type OLMConfig = z.infer<typeof olmConfigSchema>;
/** When upgrades go ahead by themselves, and what follows one that fails. */
export type UpgradePolicy = z.infer<typeof policy.upgradePolicySchema>;
/** Which packages some namespaces may see and install. */
export type PackageRule = z.infer<typeof policy.packageRule>;
/** Lists the objects that belong to one installed package. */
export type Operator = z.infer<typeof operatorSchema>;
/** What a running operator tells OLM, such as that it must not be upgraded now. */
export type OperatorCondition = z.infer<typeof operatorConditionSchema>;
/** Chooses the namespaces that the operators in its own namespace serve. */
export type OperatorGroup = z.infer<typeof operatorGroupSchema>;
export type Condition = z.infer<typeof condition>;
