import { expect, test } from 'vitest';
import { hasOwnNamespaces } from './resources.ts';

test.each([
  ['a', 'InstallSucceeded', true],
  ['a,b', 'InstallCheckFailed', true],
  ['', 'InstallSucceeded', false],
  ['a', 'InterOperatorGroupOwnerConflict', false],
  [undefined, 'NoOperatorGroup', false],
])(
  "with targets %j and %s, a shared CRD's objects there are its own: %s",
  (targets, reason, own) => {
    const metadata = { annotations: { 'olm.targetNamespaces': targets } };
    expect(hasOwnNamespaces({ metadata, status: { reason } })).toBe(own);
  },
);
