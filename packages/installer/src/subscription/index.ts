export { isHeldByNeighbour, isManual, needsApproval, RELEASE_HOLD } from './approval.ts';
export type { ObservedCatalog } from './catalog-health.ts';
export * from './changes.ts';
export * from './conditions.ts';
export * from './open-plans.ts';
export * from './progress.ts';
export * from './recovery.ts';
export * from './standing.ts';
export * from './status.ts';
