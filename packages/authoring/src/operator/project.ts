import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { parseJson, recordOf, textOf } from '@olm-ts/api';
import { toError } from '@olm-ts/kube';
import { invalidInput } from '../errors.ts';
import { readTextIfPresent } from '../files.ts';

const KIT = '@olm-ts/controller-kit';

/** The package of an operator that is written with `controller-kit`. */
export interface OperatorProject {
  readonly directory: string;
  /** The module whose default export is the operator. */
  readonly entry: string;
  readonly version: string;
  readonly description: string;
}

interface Esbuild {
  build(options: object): Promise<{ outputFiles: { contents: Uint8Array }[] }>;
}

/** The project in a directory, if its package depends on `controller-kit`. */
export async function findOperatorProject(directory: string): Promise<OperatorProject | undefined> {
  const text = await readTextIfPresent(join(directory, 'package.json'));
  const { dependencies, devDependencies, main, version, description } = recordOf(
    parseJson(text ?? ''),
  );
  if (!(KIT in { ...recordOf(dependencies), ...recordOf(devDependencies) })) return undefined;
  return {
    directory: resolve(directory),
    entry: resolve(directory, textOf(main) || 'src/operator.ts'),
    version: textOf(version),
    description: textOf(description),
  };
}

export async function readOperatorProject(directory: string): Promise<OperatorProject> {
  const project = await findOperatorProject(directory);
  if (project) return project;
  throw invalidInput(
    `${directory} is no operator: it has no package.json that depends on ${KIT}. "olm-run init" makes one.`,
  );
}

/** One ES module that runs `code`, in which `operator` is the project's and `kit` is its `controller-kit`. */
export async function bundleProgram(
  { directory, entry }: OperatorProject,
  code: string,
): Promise<Uint8Array> {
  let esbuild: Esbuild;
  try {
    // The project's own, whose version its lock file holds still. It cannot be bundled into a CLI.
    esbuild = createRequire(join(directory, 'package.json'))('esbuild') as Esbuild;
  } catch (cause) {
    throw invalidInput(`${directory} has no esbuild. Run "npm install --save-dev esbuild" there.`, {
      cause,
    });
  }
  const imports = `import * as kit from '${KIT}/operator';\nimport operator from ${JSON.stringify(entry)};\n`;
  const { outputFiles } = await esbuild
    .build({
      stdin: { contents: imports + code, resolveDir: directory, sourcefile: 'main.js' },
      // The paths in the output are relative to this, and so the same in every checkout.
      absWorkingDir: directory,
      ...{ bundle: true, platform: 'node', format: 'esm', target: 'node20' },
      ...{ write: false, logLevel: 'silent' },
      // The operator's own dependencies may be CommonJS, which calls require() for Node's modules.
      banner: {
        js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
      },
    })
    .catch((cause: unknown) => {
      throw invalidInput(
        `Cannot bundle ${entry}, which must export its operator by default. ${toError(cause).message}`,
        { cause },
      );
    });
  return Buffer.concat(outputFiles.map(({ contents }) => contents));
}
