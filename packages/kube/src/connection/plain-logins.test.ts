import { createAuthority } from '@olm-ts/certificates';
import { expect, test, vi } from 'vitest';
import { kubeconfigText, tempFiles, testSignal } from '../testing/cluster.ts';
import { loadKubeconfig } from './load-kubeconfig.ts';

vi.mock('@kubernetes/client-node', () => {
  throw new Error('client-node was loaded');
});

const authority = await createAuthority();
const { certificate: cert, key } = await authority.issue({ usage: 'client', commonName: 'ann' });

test.each([
  { user: { token: 'abc' }, login: { authorization: 'Bearer abc' } },
  {
    user: { username: 'ann', password: 'a:b' },
    login: { authorization: `Basic ${btoa('ann:a:b')}` },
  },
  { user: { 'client-certificate': 'crt', 'client-key-data': btoa(key) }, login: { cert, key } },
])('plain login %# needs no client-node', async ({ user, login }) => {
  const config = kubeconfigText({ server: 'https://cluster.test' }, user);
  const pathOf = await tempFiles({ config, crt: cert });
  const { credentials } = await loadKubeconfig([pathOf('config')]);
  expect(await credentials(testSignal())).toEqual({ ...login, expiresAt: expect.any(Number) });
});
