export { catalogSourceSchema } from './catalog-source.ts';
export { checkList, problemsIn, type CheckedList } from './check.ts';
export { clusterServiceVersionSchema } from './cluster-service-version.ts';
export { installPlanSchema } from './install-plan.ts';
export { olmConfigSchema } from './olm-config.ts';
export { operatorConditionSchema } from './operator-condition.ts';
export { operatorGroupSchema } from './operator-group.ts';
export { operatorSchema } from './operator.ts';
export { subscriptionSchema } from './subscription.ts';
