// Resolution as OLM v1 does it: one package at a time, by version, and with no dependency installed.
export {
  chooseBundle,
  entriesOf,
  type BundleChoice,
  type ExtensionCatalog,
  type ExtensionRequest,
} from './choose-bundle.ts';
export { unmetDependencies } from './unmet-dependencies.ts';
export { parseVersionConstraint } from './version-constraint.ts';
