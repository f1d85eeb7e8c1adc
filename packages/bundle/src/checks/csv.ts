import {
  ANNOTATIONS,
  deploymentsOf,
  isDnsSubdomain,
  isLabelValue,
  matchesSelector,
  parseVersion,
  type ClusterServiceVersion,
  type StrategyDeployment,
} from '@olm-ts/api';
import { isReference } from '@olm-ts/oci/reference';
import type { Report } from '../findings.ts';
import type { Sourced } from '../manifests.ts';
import { annotatedProperties, PROPERTIES_ANNOTATION } from '../properties.ts';
import { checkExamples } from './examples.ts';
import { checkCsv } from './installable.ts';
import { checkRange } from './metadata.ts';

const CASE_SENSITIVE_ANNOTATIONS = [
  ANNOTATIONS.skipRange,
  ANNOTATIONS.operatorGroup,
  ANNOTATIONS.operatorNamespace,
  ANNOTATIONS.targetNamespaces,
  ANNOTATIONS.providedApis,
];
const NAME_RULE = 'Use a-z, 0-9, "-" and ".", 63 characters at most.';

const isCsvName = (name: string) => isDnsSubdomain(name) && isLabelValue(name);

function checkIdentity(csv: ClusterServiceVersion, packageName: string, report: Report): void {
  const { name } = csv.metadata;
  const { version = '', release, replaces, displayName, minKubeVersion } = csv.spec;
  if (!isCsvName(name)) report('fatal', `The CSV cannot be named "${name}". ${NAME_RULE}`);
  if (replaces && !isCsvName(replaces)) {
    report('error', `spec.replaces "${replaces}" cannot name a CSV. ${NAME_RULE}`);
  }
  if (!parseVersion(version)) {
    report('fatal', `spec.version "${version}" is not a semantic version. Write it like 1.2.3.`);
  }
  const releaseName = `${packageName}-v${version}-${release}`;
  if (release && name !== releaseName) {
    report('error', `With spec.release set, name the CSV "${releaseName}".`);
  }
  if (!displayName) report('error', 'Set spec.displayName.');
  if (minKubeVersion && !parseVersion(minKubeVersion)) {
    report('error', `spec.minKubeVersion "${minKubeVersion}" must be written like 1.30.0.`);
  }
}

/** Rules of Kubernetes' own. At an install, the API server applies them in a dry run. */
function checkDeployment({ name, spec }: StrategyDeployment, report: Report): void {
  const { selector, template } = spec;
  if (!matchesSelector(selector, template.metadata?.labels)) {
    report(
      'error',
      `The selector of deployment ${name} misses its pods. Give its template those labels.`,
    );
  }
  for (const container of template.spec?.containers ?? []) {
    if (!container.image)
      report('error', `Set the image of container ${container.name} in deployment ${name}.`);
  }
}

function checkInstall(csv: ClusterServiceVersion, report: Report): void {
  const { spec } = csv;
  const problems = checkCsv(csv);
  // A bundle with any other problem can still be read, so that a catalog can list it.
  // One that names no strategy installs as a ClusterExtension.
  const severity = ['deployment', ''].includes(spec.install.strategy) ? 'error' : 'fatal';
  for (const { message, remedy } of problems)
    report(severity, remedy ? `${message}. ${remedy}` : message);
  if (problems[0]?.reason !== 'InvalidInstallStrategy') {
    for (const deployment of deploymentsOf(csv)) checkDeployment(deployment, report);
  }
  if (severity === 'error' && deploymentsOf(csv).length === 0) {
    report('warning', 'spec.install.spec.deployments is empty, so nothing will run.');
  }
  const modes = spec.installModes ?? [];
  const supported = modes.filter((mode) => mode.supported).map(({ type }) => type);
  if (supported.length === 0) report('error', 'Mark one or more of spec.installModes supported.');
  if (new Set(modes.map(({ type }) => type)).size < modes.length) {
    report('error', 'spec.installModes lists a type twice. List each once.');
  }
}

function checkAnnotationValues(csv: ClusterServiceVersion, report: Report): void {
  const { annotations = {} } = csv.metadata;
  for (const key of Object.keys(annotations)) {
    const meant = CASE_SENSITIVE_ANNOTATIONS.find((k) => k.toLowerCase() === key.toLowerCase());
    if (meant && meant !== key) report('error', `Annotation ${key} is ignored. Spell it ${meant}.`);
  }
  const skipRange = annotations[ANNOTATIONS.skipRange];
  if (skipRange) checkRange(skipRange, ANNOTATIONS.skipRange, report);
  if (!annotatedProperties(csv)) {
    report('warning', `${PROPERTIES_ANNOTATION} is ignored. Make it a JSON list of {type, value}.`);
  }
}

function checkImages({ spec }: ClusterServiceVersion, report: Report): void {
  for (const [index, { image }] of (spec.relatedImages ?? []).entries()) {
    if (isReference(image)) continue;
    report('error', `spec.relatedImages[${index}].image "${image}" is not an image reference.`);
  }
  for (const [index, { base64data }] of (spec.icon ?? []).entries()) {
    const data = base64data.replace(/[\r\n]/g, '');
    if (data.length % 4 === 0 && !/[^a-z\d+/]/i.test(data.replace(/==?$/, ''))) continue;
    report('warning', `spec.icon[${index}].base64data is not base64, so no icon will show.`);
  }
}

export function reportOnCsv(
  { object, report }: Sourced<ClusterServiceVersion>,
  packageName: string,
) {
  checkIdentity(object, packageName, report);
  checkInstall(object, report);
  checkAnnotationValues(object, report);
  checkImages(object, report);
  checkExamples(object, report);
}
