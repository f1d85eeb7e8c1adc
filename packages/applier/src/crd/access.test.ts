import { expect, test } from 'vitest';
import { steadyMessageOf } from './access.ts';

const FAILED =
  'conversion webhook for a.test/v1, Kind=Widget failed: Post "https://a.b.svc/convert"';
const CLOSED = 'the connection was closed';

test.each([
  ['EOF', CLOSED],
  ['read tcp 10.0.0.1:53510->10.96.0.7:443: read: connection reset by peer', CLOSED],
  ['write tcp 10.0.0.1:53532->10.96.0.7:443: write: broken pipe', CLOSED],
  [
    'x509: certificate signed by unknown authority',
    'x509: certificate signed by unknown authority',
  ],
])('a webhook that fails with %s', (cause, want) => {
  expect(steadyMessageOf(new Error(`${FAILED}: ${cause}`))).toBe(`${FAILED}: ${want}`);
});
