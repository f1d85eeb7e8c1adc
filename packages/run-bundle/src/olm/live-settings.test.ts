import { expect, test } from 'vitest';
import { controllerDeployment } from './controller-objects.ts';
import { DEFAULT_INSTALLATION } from './installation.ts';
import { settingsOf } from './live-settings.ts';

const { defaultCatalog, ...defaults } = { ...DEFAULT_INSTALLATION, image: 'registry.test/olm:1' };

test('every setting is read back from the Deployment that it made', () => {
  const settings = {
    namespace: 'system',
    image: 'registry.test/olm:2',
    replicas: 0,
    pull: 'node',
    allowedRegistries: ['a.test', 'b.test'],
    insecureRegistries: ['c.test:5000'],
    protectedNamespaces: ['console'],
    logLevel: 'debug',
    resources: { limits: { memory: '1Gi' } },
    diskLimit: '4Gi',
    nodeSelector: { pool: 'system' },
    tolerations: [{ operator: 'Exists' }],
    imagePullSecrets: [{ name: 'login' }],
    affinity: { nodeAffinity: {} },
    priorityClassName: 'high',
    podAnnotations: { team: 'platform' },
    args: ['--bundle-unpack-timeout', '3m', '--helper-image=mirror.test/olm:2'],
    env: [{ name: 'NO_PROXY', value: '10.0.0.1' }],
    volumes: [{ name: 'ca', configMap: { name: 'ca' } }],
    volumeMounts: [{ name: 'ca', mountPath: '/ca' }],
  };
  expect(Object.keys(settings).sort()).toEqual(Object.keys(defaults).sort());
  expect(settingsOf(controllerDeployment(settings))).toEqual(settings);
});

test.each([
  [['--pull', 'node'], { pull: 'node' }],
  [['--pull=node', '--pull=direct'], { pull: 'direct' }],
  [['--allow-registry=a,b', '--allow-registry', 'c'], { allowedRegistries: ['a', 'b', 'c'] }],
])('reads the added flags %j as the controller does', (args, read) => {
  const deployment = controllerDeployment({ ...defaults, args });
  expect(settingsOf(deployment)).toEqual({ ...defaults, ...read });
});
