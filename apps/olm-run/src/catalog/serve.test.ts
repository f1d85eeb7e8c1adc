import { expect, test } from 'vitest';
import { defaultHost } from './serve.ts';

test.each([
  { place: 'a workstation', host: 'localhost' },
  { place: 'a pod', env: { KUBERNETES_SERVICE_HOST: '10.96.0.1' } },
  { place: 'Docker', file: '/.dockerenv' },
  { place: 'Podman', file: '/run/.containerenv' },
])('in $place, the server listens on $host', ({ env = {}, file, host }) => {
  expect(defaultHost(env, (path) => path === file)).toBe(host);
});
