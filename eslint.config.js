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
    'network',
    'kube',
    'oci',
    'signatures',
    'sandbox',
    'controller-kit',
  ],
  content: ['bundle', 'catalog'],
  engines: [
    'resolver',
    'tenancy',
    'copied-csv',
    'installer',
    'policy',
    'diagnosis',
    'v0-rules',
    'v1-rules',
  ],
  services: ['content-store', 'applier'],
  apis: ['package-server', 'lifecycle', 'extensions'],
  workflows: ['run-bundle', 'authoring', 'mirror', 'fleet'],
};
const PACKAGES = Object.values(LAYERS).flat();
const TESTS = ['**/*.test.ts', '**/testing/**', 'tools/{e2e,histories,soak}/**'];

const forbid = (names, message) => ({
  group: names.flatMap((name) => [name, `${name}/*`]),
  message,
});
const scoped = (names) => names.map((name) => `@olm-ts/${name}`);

const NO_IO = 'Engines do no I/O: take what was observed as an argument.';
const PURE_PACKAGES = scoped(['api', 'naming', 'semantic-diff', 'certificates', ...LAYERS.engines]);
// Libraries that only compute, and what engines may take from modules that also do I/O.
const PURE_LIBRARIES = ['@bufbuild/cel', '@bufbuild/re2', 'ajv', 'croner', 're2js', 'semver'];
const PURE_IMPORTS = {
  '@olm-ts/bundle': ['SUPPORTED_KINDS'],
  '@olm-ts/bundle/installable': ['checkCsv'],
  '@olm-ts/bundle/properties': ['isOptional', 'relatedImagesOf'],
  '@olm-ts/catalog': ['describeProblem'],
  'node:crypto': ['createHash'],
  'node:timers/promises': ['setImmediate'],
  'node:util': ['isDeepStrictEqual'],
};
const PURE_MODULES = [...PURE_PACKAGES, ...PURE_LIBRARIES].map((name) => `${name}(/.*)?`);

// What is not listed is refused, so a new reader or module needs no new rule.
const engineRules = {
  files: LAYERS.engines.map((name) => `packages/${name}/src/**`),
  ignores: TESTS,
  rules: {
    '@typescript-eslint/no-restricted-imports': [
      'error',
      {
        paths: Object.entries(PURE_IMPORTS).map(([name, allowImportNames]) => ({
          name,
          allowImportNames,
          allowTypeImports: true,
          message: NO_IO,
        })),
        patterns: [
          {
            regex: `^(?!\\.|(${[...PURE_MODULES, ...Object.keys(PURE_IMPORTS)].join('|')})$)`,
            allowTypeImports: true,
            message: NO_IO,
          },
        ],
      },
    ],
    // `import { type A }` would still load the module.
    '@typescript-eslint/no-import-type-side-effects': 'error',
    'no-restricted-syntax': [
      'error',
      {
        selector: 'ImportExpression:not([source.value=/^\\./])',
        message: `${NO_IO} To load a library late, import a file that imports it.`,
      },
    ],
    'no-restricted-globals': [
      'error',
      ...['console', 'fetch', 'global', 'globalThis', 'process', 'require', 'WebSocket'].map(
        (name) => ({ name, message: NO_IO }),
      ),
    ],
  },
};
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
  { rules: { 'no-restricted-imports': ['error', { patterns: [NO_REACHING_IN] }] } },
  layerRules,
  engineRules,
  {
    files: [...TESTS, '**/*.js', 'vitest.config.ts'],
    extends: [tseslint.configs.disableTypeChecked],
    rules: { '@typescript-eslint/no-non-null-assertion': 'off', 'no-undef': 'off' },
  },
);
