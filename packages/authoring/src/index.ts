export { addBundle, type Added, type AddOptions } from './catalog/add-bundle.ts';
export {
  catalogDockerfile,
  writeCatalogDockerfile,
  type DockerfileOptions,
} from './catalog/dockerfile.ts';
export { initPackage, type InitPackageOptions } from './catalog/init-package.ts';
export { AuthoringError, type AuthoringErrorCode } from './errors.ts';
export {
  bundleFiles,
  generateBundle,
  type GeneratedBundle,
  type GenerateOptions,
} from './generate/generate-bundle.ts';
export { pinImages } from './generate/pin-images.ts';
export {
  parseManifests,
  projectName,
  readManifests,
  withBaseCsv,
  type ReadManifests,
} from './generate/read-manifests.ts';
export { writeBundle, type WriteOptions } from './generate/write-bundle.ts';
export { initOperator, type InitOperatorOptions } from './init/init-operator.ts';
export {
  operatorManifests,
  type OperatorManifests,
  type OperatorManifestsOptions,
} from './operator/operator-manifests.ts';
export { pushOperator, type PushOperatorOptions } from './operator/push-operator.ts';
export { pushBundle, type PushBundleOptions } from './push/push-bundle.ts';
export { pushCatalog, type PushCatalogOptions } from './push/push-catalog.ts';
export { pushDirectory, type Pushed, type PushOptions } from './push/push-directory.ts';
export {
  parseTemplate,
  renderTemplate,
  type TemplateOptions,
  type TemplateType,
} from './templates/render-template.ts';
export type { Template } from './templates/template.ts';
