import {
  compareVersions,
  deploymentsOf,
  parseTolerantVersion,
  parseVersion,
  permissionsOf,
} from '@olm-ts/api';
import { describeUse, removedApiUses, type Bundle } from '@olm-ts/bundle';
import { error, warning, type SuiteOptions, type Verdict } from './suite.ts';

export function* checkGoodPractices({ csv, channels, defaultChannel }: Bundle): Generator<Verdict> {
  const deployments = deploymentsOf(csv);
  if (deployments.length === 0) yield error('The CSV has no deployment. Add one.');
  for (const { name, resources } of deployments.flatMap(
    ({ spec }) => spec.template.spec?.containers ?? [],
  )) {
    if (resources?.requests) continue;
    yield warning(
      `Container ${name} requests no CPU or memory, so a quota may refuse it. Set resources.requests.`,
    );
  }

  const { owned, required } = csv.spec.customresourcedefinitions ?? {};
  for (const { name, version, description } of [...(owned ?? []), ...(required ?? [])]) {
    if (!description)
      yield warning(`Describe ${name} ${version} in spec.customresourcedefinitions.`);
  }

  const odd = [...new Set([...channels, defaultChannel ?? 'stable'])].filter(
    (name) => !/^(?:candidate|fast|stable)/.test(name),
  );
  if (odd.length > 0)
    yield warning(
      `Start the names of channels with candidate, fast or stable, unlike ${odd.join(', ')}.`,
    );

  const writesCrds = permissionsOf(csv)
    .flatMap(({ rules }) => rules)
    .some(
      ({ apiGroups, resources, verbs }) =>
        apiGroups?.includes('apiextensions.k8s.io') &&
        resources?.some((each) => ['customresourcedefinitions', '*'].includes(each)) &&
        verbs.some((each) => ['create', 'patch', '*'].includes(each)),
    );
  if (writesCrds)
    yield warning(
      'The operator may create or patch CRDs. Ship them in the bundle, or declare a dependency.',
    );

  const { name } = csv.metadata;
  const [, version = '', more] = name.split('.v');
  if (!csv.spec.release && (more !== undefined || !parseVersion(version))) {
    yield warning(`Name the CSV <package>.v<version>, such as etcd.v1.2.3, unlike ${name}.`);
  }
}

/** A removed API is an error if the bundle is meant for a release without it, and else a warning. */
export function* checkRemovedApis(
  { csv, manifests }: Bundle,
  { kubernetesVersion }: SuiteOptions,
): Generator<Verdict> {
  if (kubernetesVersion && !parseTolerantVersion(kubernetesVersion)) {
    yield error(`k8s-version "${kubernetesVersion}" is no version. Write it like 1.32.`);
  }
  const targets = [kubernetesVersion, csv.spec.minKubeVersion].flatMap(
    (each) => (each && parseTolerantVersion(each)) || [],
  );
  for (const use of removedApiUses(csv, manifests)) {
    const removal = parseTolerantVersion(`${use.removedIn}.0-0`);
    const isGone = targets.some((target) => removal && compareVersions(target, removal) >= 0);
    yield (isGone && use.isCertain ? error : warning)(describeUse(use));
  }
}
