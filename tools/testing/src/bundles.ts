import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { bundleFromManifests } from '@olm-ts/bundle';
import { onTestFinished } from 'vitest';
import { crd, csv, READ_CONFIG_MAPS } from './objects.ts';

export { crd, csv };

/** The bundle of a package with a CRD, a role and a Deployment. `options` go to its CSV. */
export function bundle(name, version = '1.0.0', { manifests = [], ...options } = {}) {
  const { owns = [crd(`${name}.example.test`)] } = options;
  const own = csv(name, version, { permissions: READ_CONFIG_MAPS, ...options, owns });
  return bundleFromManifests([own, ...owns, ...manifests], { package: name });
}

/** Changes the pod spec of a bundle's Deployment, and of its one container. */
export function withPod(original, { container = {}, ...pod }) {
  const changed = structuredClone(original);
  const { spec } = changed.csv.spec.install.spec.deployments[0].spec.template;
  Object.assign(spec, pod);
  Object.assign(spec.containers[0], container);
  return changed;
}

export const RESTRICTED_POD = {
  securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
  container: {
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  },
};

/** CRDs whose descriptions are random, so that they compress poorly. */
export function bulkyCrds(name, count, bytesEach) {
  return Array.from({ length: count }, (_, index) => {
    const description = randomBytes(bytesEach * 0.75).toString('base64');
    return crd(`${name}${index}.example.test`, { schema: { type: 'object', description } });
  });
}

/** A bundle's files by path. JSON is YAML too. */
export function filesOf({ package: name, csv, manifests }, channel = 'stable') {
  const key = (suffix) => `operators.operatorframework.io.bundle.${suffix}.v1`;
  const annotations = {
    [key('mediatype')]: 'registry+v1',
    [key('manifests')]: 'manifests/',
    [key('metadata')]: 'metadata/',
    [key('package')]: name,
    [key('channels')]: channel,
  };
  const objects = [csv, ...manifests].map((object, index) => [
    `manifests/${index}.json`,
    JSON.stringify(object),
  ]);
  return {
    'metadata/annotations.yaml': JSON.stringify({ annotations }),
    ...Object.fromEntries(objects),
  };
}

/** Writes files into a directory. A new one goes when the test ends. */
export function writeFiles(files, directory = temporaryDirectory()) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  return directory;
}

function temporaryDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'olm-run-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** A file-based catalog with one channel for each package. Later bundles replace earlier ones. */
export function catalogFile(documents) {
  const packages = [...new Set(documents.map((each) => each.package))];
  const channelOf = (name) =>
    documents
      .filter((each) => each.package === name)
      .map((each, index, all) => ({ name: each.name, replaces: all[index - 1]?.name }));
  return [
    ...packages.map((name) => ({ schema: 'olm.package', name, defaultChannel: 'stable' })),
    ...packages.map((name) => ({
      schema: 'olm.channel',
      package: name,
      name: 'stable',
      entries: channelOf(name),
    })),
    ...documents,
  ]
    .map((document) => JSON.stringify(document))
    .join('\n');
}
