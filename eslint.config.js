import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

// A package may import only those listed before it, which rules out both upward imports and cycles.
const LAYERS = {
  foundations: [
    'api',
    'naming',
    'certificates',
    'semantic-diff',
    'kube',
    'oci',
    'sandbox',
    'controller-kit',
  ],
  content: ['bundle', 'catalog'],
  engines: ['resolver', 'tenancy', 'copied-csv', 'installer', 'diagnosis', 'v0-rules'],
  services: ['content-store', 'applier'],
  apis: ['package-server', 'lifecycle'],
  workflows: ['run-bundle'],
};
const PACKAGES = Object.values(LAYERS).flat();
const TESTS = ['**/*.test.ts', '**/testing/**', 'tools/{e2e,histories,soak}/**'];

const forbid = (names, message) => ({
  group: names.flatMap((name) => [name, `${name}/*`]),
  message,
});
const scoped = (names) => names.map((name) => `@olm-ts/${name}`);

const NO_IO = forbid(
  [
    ...scoped(['kube', 'oci', 'sandbox']),
    ...['fs', 'net', 'tls', 'http', 'https', 'http2', 'child_process'].map((m) => `node:${m}`),
  ],
  'Engines do no I/O: take what was observed as an argument.',
);
const NO_REACHING_IN = {
  regex: '^(\\.\\./)+(packages/|apps/)?[^./][^/]*/src/',
  message: 'Import another package by its name.',
};

const layerRules = PACKAGES.map((name, index) => ({
  files: [`packages/${name}/src/**`],
  ignores: TESTS,
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          forbid(
            [...scoped([...PACKAGES.slice(index), 'controller']), 'olm-run'],
            'Imports point down the layers: see docs/architecture.md.',
          ),
          NO_REACHING_IN,
          ...(LAYERS.engines.includes(name) ? [NO_IO] : []),
        ],
      },
    ],
  },
}));

export default defineConfig(
  { ignores: ['**/dist/', '**/coverage/', '.nx/'] },
  js.configs.recommended,
  tseslint.configs.recommendedTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  layerRules,
  {
    files: [...TESTS, '**/*.js', 'vitest.config.ts'],
    extends: [tseslint.configs.disableTypeChecked],
    rules: { '@typescript-eslint/no-non-null-assertion': 'off', 'no-undef': 'off' },
  },
);
