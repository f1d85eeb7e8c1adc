import { BundleError } from '@olm-ts/bundle';
import { CatalogError } from '@olm-ts/catalog';
import { ApiError, OwnedByAnotherError } from '@olm-ts/kube';
import { OciError } from '@olm-ts/oci';
import { expect, test } from 'vitest';
import { UnpackFailedError } from '../bundles/await-unpack.ts';
import { retryPauseMs } from './retry-pause.ts';

test.each([
  { name: 'a first outage', failures: 0, error: new OciError('REGISTRY_BUSY', ''), most: 500 },
  { name: 'a long outage', failures: 50, error: new OciError('REGISTRY_BUSY', ''), most: 30_000 },
  {
    name: 'a Job that keeps failing',
    failures: 50,
    error: new UnpackFailedError(),
    most: 300_000,
  },
  { name: 'a refused Job', failures: 50, error: new ApiError({ code: 422 }), most: 30_000 },
  {
    name: 'a taken name',
    failures: 50,
    error: new OwnedByAnotherError({ kind: 'Role', metadata: { name: 'r' } }),
    most: 30_000,
  },
  { name: 'a bad image', failures: 0, error: new OciError('UNSAFE_PATH', ''), most: 4000 },
  { name: 'a bad bundle', failures: 0, error: new BundleError('NOT_A_BUNDLE', ''), most: 4000 },
  { name: 'lost chunks', failures: 0, error: new BundleError('CHUNKS_DAMAGED', ''), most: 500 },
  {
    name: 'a bad catalog',
    failures: 0,
    error: new CatalogError('CATALOG_INVALID', ''),
    most: 4000,
  },
  { name: 'no server', failures: 0, error: new CatalogError('CATALOG_UNAVAILABLE', ''), most: 500 },
  { name: 'a polled image', failures: 50, error: {}, longestMs: 2000, most: 2000 },
  {
    name: 'a registry that asks for more',
    failures: 0,
    error: { retryAfterMs: 90_000 },
    longestMs: 2000,
    most: 90_000,
  },
])('the pause after $name is up to $most ms', ({ failures, error, longestMs, most }) => {
  const pause = retryPauseMs(failures, error, longestMs);
  expect(pause).toBeLessThanOrEqual(most);
  expect(pause).toBeGreaterThanOrEqual(0.75 * most);
});
