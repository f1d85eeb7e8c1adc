import { expect, test } from 'vitest';
import { guarded } from './guarded-resolver.ts';

test.each([
  { hosts: ['10.0.0.1', 'fd00::1'], ok: true },
  { hosts: ['127.0.0.1'], ok: true },
  { hosts: ['169.254.1.1'], ok: false },
  { hosts: ['::ffff:169.254.1.1'], ok: false },
  { hosts: ['10.0.0.1', 'fe80::1'], ok: false },
])('a name that resolves to $hosts may be dialled: $ok', ({ hosts, ok }) => {
  const value = hosts.map((host) => ({ addresses: [{ host, port: 50051 }] }));
  expect(guarded({ ok: true, value }).ok).toBe(ok);
});
