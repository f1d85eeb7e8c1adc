import { defineConfig } from 'vitest/config';

const CLUSTER_TESTS = '{packages/*/src,apps/*/src,tools}/**/*.cluster.test.ts';

const resolve = { conditions: ['@olm-ts/source', 'node'] };

export default defineConfig({
  // Tests read sibling packages' sources, so nothing has to be built first.
  ssr: { resolve },
  // Where a global setup runs.
  environments: { __vitest__: { resolve } },
  test: {
    // Cluster tests mostly wait, so they need not leave a core free.
    maxWorkers: '100%',
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['{packages,apps}/*/src/**/*.test.ts', 'tools/**/*.test.ts'],
          exclude: [CLUSTER_TESTS, 'tools/e2e/**', 'tools/packages/**'],
          testTimeout: 30_000,
        },
      },
      {
        extends: true,
        test: {
          name: 'cluster',
          include: [CLUSTER_TESTS],
          globalSetup: 'tools/testing/src/control-plane-setup.ts',
          testTimeout: 120_000,
          hookTimeout: 600_000,
          expect: { poll: { timeout: 60_000 } },
        },
      },
      {
        extends: true,
        test: {
          name: 'packages',
          include: ['tools/packages/*.test.ts'],
          globalSetup: 'tools/packages/testing/pack.ts',
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
      {
        extends: true,
        test: {
          name: 'e2e',
          include: ['tools/e2e/**/*.test.ts'],
          fileParallelism: false,
          testTimeout: 240_000,
          hookTimeout: 600_000,
          expect: { poll: { timeout: 120_000, interval: 200 } },
        },
      },
    ],
  },
});
