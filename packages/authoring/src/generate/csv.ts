import {
  ANNOTATIONS,
  gvkOf,
  kinds,
  recordOf,
  typeMeta,
  type ClusterServiceVersion,
  type Container,
  type Deployment,
  type StrategyDeployment,
} from '@olm-ts/api';
import { definedApis } from '@olm-ts/bundle';
import { withSortedKeys } from '@olm-ts/catalog/fbc';
import { invalidInput } from '../errors.ts';
import { isSameData } from '../files.ts';
import type { Inputs } from './inputs.ts';
import { takePermissions } from './permissions.ts';
import { takeWebhooks } from './webhooks.ts';

/** A base may leave out whatever is generated. */
export type BaseCsv = Omit<ClusterServiceVersion, 'spec'> & {
  spec?: Partial<ClusterServiceVersion['spec']>;
};

const INSTALL_MODES = [
  'OwnNamespace',
  'SingleNamespace',
  'MultiNamespace',
  'AllNamespaces',
] as const;
const RELATED_IMAGE = 'RELATED_IMAGE_';

/** The base for a package that has none. It claims no provider, maintainer or link. */
export function stubCsv(packageName: string): BaseCsv {
  const displayName = packageName
    .replaceAll('-', ' ')
    .replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
  return {
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata: {
      name: packageName,
      namespace: 'placeholder',
      annotations: { capabilities: 'Basic Install' },
    },
    spec: {
      displayName,
      maturity: 'alpha',
      keywords: [packageName],
      installModes: INSTALL_MODES.map((type) => ({ type, supported: type === 'AllNamespaces' })),
    },
  };
}

/** Fills a base with what the manifests say. Where they say nothing, the base's own stays. */
export function fillCsv(
  base: BaseCsv,
  inputs: Inputs,
  extraAccounts: readonly string[],
): ClusterServiceVersion {
  const spec = base.spec ?? {};
  function choose<T>(field: string, generated: T[], written: T[] | null | undefined) {
    if (generated.length === 0) return written?.length ? written : undefined;
    if (written?.length && !isSameData(written, generated)) {
      inputs.notes.push(`The manifests replace the ${field} of the base CSV.`);
    }
    return generated;
  }

  const given = inputs.take(inputs.of<Deployment>(kinds.Deployment));
  const written = spec.install?.spec;
  const deployments =
    choose('deployments', given.map(strategyDeployment), written?.deployments) ?? [];
  const granted = takePermissions(inputs, given, extraAccounts);
  const apis = definedApis(inputs.of(kinds.CustomResourceDefinition));
  const described = spec.customresourcedefinitions?.owned ?? [];
  const owned = apis.map(
    ({ name, version, kind }) =>
      described.find(
        (each) => each.name === name && each.version === version && each.kind === kind,
      ) ?? { name, version, kind },
  );
  for (const { name, version } of described.filter((each) => !owned.includes(each))) {
    inputs.notes.push(
      `The base CSV describes ${name} ${version}, which no CRD defines. It is left out.`,
    );
  }
  const ownKinds = new Set(apis.map(({ group, kind }) => `${kind}.${group}`));
  const examples = inputs.take(
    inputs.left.filter((each) => ownKinds.has(`${each.kind}.${gvkOf(each).group}`)),
  );
  const annotations = { 'alm-examples': '[]', ...base.metadata.annotations };
  if (examples.length > 0)
    annotations['alm-examples'] = JSON.stringify(withSortedKeys(examples), null, 2);

  return {
    ...base,
    metadata: { ...base.metadata, annotations },
    spec: {
      displayName: '',
      apiservicedefinitions: {},
      ...spec,
      customresourcedefinitions: {
        ...spec.customresourcedefinitions,
        owned: owned.length > 0 ? owned : undefined,
      },
      install: {
        strategy: 'deployment',
        spec: {
          deployments,
          permissions: choose('permissions', granted.permissions, written?.permissions),
          clusterPermissions: choose(
            'clusterPermissions',
            granted.clusterPermissions,
            written?.clusterPermissions,
          ),
        },
      },
      webhookdefinitions: choose(
        'webhookdefinitions',
        takeWebhooks(inputs),
        spec.webhookdefinitions,
      ),
      relatedImages: relatedImages(deployments, spec.relatedImages ?? []),
    },
  };
}

function strategyDeployment({ metadata, spec }: Deployment): StrategyDeployment {
  if (!Array.isArray(recordOf(recordOf(spec?.template).spec).containers) || !spec) {
    throw invalidInput(
      `Deployment ${metadata.name} has no containers. If it is a patch, give kustomize's output instead.`,
    );
  }
  const deployment = { name: metadata.name, label: metadata.labels, spec };
  const fieldPath = `metadata.annotations['${ANNOTATIONS.targetNamespaces}']`;
  for (const container of containersOf([deployment])) {
    container.env &&= container.env.map((variable) =>
      variable.name === 'WATCH_NAMESPACE'
        ? { name: variable.name, valueFrom: { fieldRef: { fieldPath } } }
        : variable,
    );
  }
  return deployment;
}

export function containersOf(deployments: readonly StrategyDeployment[]): Container[] {
  return deployments.flatMap(({ spec: { template } }) => [
    ...(template.spec?.initContainers ?? []),
    ...(template.spec?.containers ?? []),
  ]);
}

/** The variables that name an image which the operator will run. */
export function imageVariablesOf({ env }: Container) {
  return (env ?? []).filter(({ name, value }) => name.startsWith(RELATED_IMAGE) && value);
}

type RelatedImages = NonNullable<ClusterServiceVersion['spec']['relatedImages']>;

function relatedImages(deployments: readonly StrategyDeployment[], written: RelatedImages) {
  const images = new Map<string, string>();
  for (const { name: variable, value = '' } of containersOf(deployments).flatMap(
    imageVariablesOf,
  )) {
    const name = variable.slice(RELATED_IMAGE.length).toLowerCase().replaceAll('_', '-');
    if ((images.get(name) ?? value) !== value) {
      throw invalidInput(
        `${variable} names two images, ${images.get(name)} and ${value}. Rename one.`,
      );
    }
    images.set(name, value);
  }
  const all = [
    ...[...images].map(([name, image]) => ({ name, image })),
    ...written.filter(({ name }) => !images.has(name)),
  ];
  return all.length > 0 ? all : undefined;
}
