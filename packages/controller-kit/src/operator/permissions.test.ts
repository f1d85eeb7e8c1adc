import { kinds } from '@olm-ts/api';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { permissionsOf } from './permissions.ts';
import { defineResource } from './resource.ts';

const Site = defineResource({ group: 'a.test', kind: 'Site', version: 'v1', spec: z.object({}) });

test.each([
  { kind: Site, finalize: undefined, mayPatch: true },
  { kind: kinds.Secret, finalize: undefined, mayPatch: false },
  { kind: kinds.Secret, finalize: () => undefined, mayPatch: true },
])('may release a finalizer of $kind.kind: $mayPatch', ({ kind, finalize, mayPatch }) => {
  const controllers = [{ for: kind, reconcile: () => undefined, finalize }];
  const { rules } = permissionsOf({ name: 'a', controllers });
  const { verbs } = rules.find(({ resources }) => resources.includes(kind.plural));
  expect(verbs.includes('patch')).toBe(mayPatch);
});
