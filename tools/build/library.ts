import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { defineConfig } from 'tsup';
import { copyLicence } from './licence.ts';

type Exports = Record<string, { '@olm-ts/source': string; default: string }>;

// Runs in a package's folder. Its `exports` map is the one list of entry points.
const { exports } = JSON.parse(readFileSync('package.json', 'utf8')) as { exports: Exports };

// A sibling that is only a devDependency is built in, as `network` is in `kube`.
export default defineConfig({
  entry: Object.fromEntries(
    Object.values(exports).map((paths) => [
      basename(paths.default, '.js'),
      paths['@olm-ts/source'],
    ]),
  ),
  format: 'esm',
  target: 'node20',
  clean: true,
  removeNodeProtocol: false,
  tsconfig: '../../tsconfig.base.json',
  onSuccess: copyLicence,
  dts: { compilerOptions: { ignoreDeprecations: '6.0' } },
});
