import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { bundleFiles, directoryWith } from '@olm-ts/testing/bundle-files';
import { bundle } from '@olm-ts/testing/bundles';
import { startRegistry } from '@olm-ts/testing/registry';
import { expect, onTestFinished, test } from 'vitest';
import { checkBundle, runSuites } from './index.ts';

const SOUND = {
  owns: [],
  provider: { name: 'Us' },
  icon: [{ base64data: 'AAAA', mediatype: 'image/png' }],
  maintainers: [{ name: 'A', email: 'a@b.test' }],
  container: { resources: { requests: { cpu: '1' } } },
};
const BUDGET = {
  apiVersion: 'policy/v1beta1',
  kind: 'PodDisruptionBudget',
  metadata: { name: 'a' },
};
const granting = (apiGroup, resource) => ({
  permissions: [{ apiGroups: [apiGroup], resources: [resource], verbs: ['*'] }],
});

async function verdicts(changes, options = {}, selector = 'suite=operatorframework') {
  const found = await runSuites(
    { ...bundle('a', '1.0.0', { ...SOUND, ...changes }), channels: changes.channels ?? ['stable'] },
    selector,
    options,
  );
  return found.map(({ type, message }) => `${type}: ${message}`);
}

test.each([
  [{}, {}, undefined],
  [{ provider: {} }, {}, /^error: Set spec.provider/],
  [{ maintainers: [{ name: 'A', email: 'a' }] }, {}, /^error: .*no address/],
  [{ links: [{ name: 'A', url: 'a.test' }] }, {}, /^error: .*no URL/],
  [{ icon: [] }, {}, /^warning: Add an icon/],
  [{ annotations: { capabilities: 'All' } }, {}, /^error: The capabilities/],
  [{ annotations: { categories: 'Database, Toys' } }, {}, /^error: .*"Toys"/],
  [{ annotations: { categories: 'Toys' } }, { categories: ['Toys'] }, undefined],
  [{ container: {} }, {}, /^warning: Container manager/],
  [{ channels: ['alpha'] }, {}, /^warning: .*unlike alpha/],
  [granting('apiextensions.k8s.io', '*'), {}, /^warning: .*CRDs/],
  [
    { manifests: [BUDGET] },
    { kubernetesVersion: '1.24' },
    /^warning: .*1.25 removed. Move to policy\/v1/,
  ],
  [{ manifests: [BUDGET] }, { kubernetesVersion: 'v1.25.0-eks' }, /^error: PodDisruptionBudget a/],
  [{ manifests: [BUDGET], minKubeVersion: '1.30.0' }, {}, /^error: PodDisruptionBudget a/],
  [
    {
      nativeAPIs: [
        { group: 'flowcontrol.apiserver.k8s.io', version: 'v1beta3', kind: 'FlowSchema' },
      ],
    },
    { kubernetesVersion: '1.32' },
    /^error: FlowSchema/,
  ],
  [
    granting('policy', 'podsecuritypolicies'),
    { kubernetesVersion: '1.32' },
    /^warning: A rule of a/,
  ],
  [{}, { kubernetesVersion: 'new' }, /^error: k8s-version/],
])('%j with %j', async (changes, options, expected) => {
  expect(await verdicts(changes, options)).toEqual(
    expected ? [expect.stringMatching(expected)] : [],
  );
});

test('a selector that matches nothing is refused', async () => {
  await expect(verdicts({}, {}, 'name=typo')).rejects.toThrow('No suite matches');
});

test('multiarch: a label promises a platform that the image lacks', async () => {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  const container = { image: await registry.add('a:1', { a: 'a' }) };
  const metadata = { labels: { 'operatorframework.io/arch.s390x': 'supported' } };
  const found = await verdicts({ container, metadata }, registry.options, 'name=multiarch');
  expect(found).toContainEqual(expect.stringMatching(/^error: .* has no build for s390x/));
  expect(found).toContainEqual(expect.stringContaining('node affinity for kubernetes.io/arch'));
});

test("an external validator's errors count", async () => {
  const program = `#!/bin/sh\necho '{"name":"own","errors":[{"Detail":"Too plain"}]}'`;
  const directory = await directoryWith(bundleFiles({ own: program }));
  await chmod(join(directory, 'own'), 0o755);
  const result = await checkBundle(directory, { validators: [join(directory, 'own')] });
  expect(result).toEqual({ passed: false, outputs: [{ type: 'error', message: 'Too plain' }] });
});
