import { expect, test } from 'vitest';
import { createRedactor } from './redact.ts';

const SECRET = 'hunter2hunter2hunter2';

// prettier-ignore
test.each([
  { env: [{ name: 'ANYTHING', value: SECRET }] },
  { args: [`--anything=${SECRET}`] },
  { command: ['login', '-p', SECRET, `-p${SECRET}`] },
  { livenessProbe: { httpGet: { httpHeaders: [{ name: 'X-Key', value: SECRET }] } } },
  { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': SECRET } },
  { plan: [{ resource: { manifest: SECRET } }] },
  { lastState: { terminated: { exitCode: 1, message: SECRET } } },
  { volumes: [{ csi: { volumeAttributes: { key: SECRET } } }] },
])('%j loses its value', (spec) => {
  expect(JSON.stringify(createRedactor().object({ spec }))).not.toContain(SECRET);
});

test.each([
  `proxy http://me:${SECRET}@proxy.test failed`,
  `proxy http://me:p@${SECRET}@proxy.test failed`,
  `refused {"username":"me","password":"${SECRET}"}`,
  JSON.stringify({ msg: `bad login {"auth": "${SECRET}"}` }),
  `Authorization: Bearer ${SECRET}`,
  `GET /blob?X-Amz-Signature=${SECRET}&a=b`,
  `eyJhbGciOiJSUzI1NiJ9.${SECRET}.c2ln`,
  `-----BEGIN EC PRIVATE KEY-----\n${SECRET}\n-----END EC PRIVATE KEY-----`,
])('%j loses its credential', (text) => {
  expect(createRedactor().text(text)).not.toContain(SECRET);
});

test('a credential that was seen in a field is also taken out of text, and names stay', () => {
  const redactor = createRedactor();
  const env = [
    { name: 'DB_PASSWORD', value: SECRET },
    { name: 'WATCH_NAMESPACE', value: 'payments' },
    { name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'token' } } },
  ];
  expect(redactor.object({ env }).env[2]).toEqual(env[2]);
  expect(redactor.text(`payments refused ${SECRET} for a.test/b@sha256:12`)).toBe(
    'payments refused [redacted] for a.test/b@sha256:12',
  );
});
