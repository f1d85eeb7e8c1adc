// All that reading a bundle needs. Each other kind's schema would cost the controller memory.
export { problemsIn } from './check.ts';
export { clusterServiceVersionSchema } from './cluster-service-version.ts';
