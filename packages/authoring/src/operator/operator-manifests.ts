import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Manifest } from '@olm-ts/api';
import { parseReference } from '@olm-ts/oci';
import { invalidInput, invalidOption } from '../errors.ts';
import { bundleProgram, readOperatorProject } from './project.ts';

export interface OperatorManifestsOptions {
  /** The operator's image, as the cluster's nodes reach it. */
  readonly image: string;
  /** By default that of its package.json. */
  readonly version?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** What `generateBundle` takes. */
export interface OperatorManifests {
  readonly package: string;
  readonly version: string;
  readonly manifests: Manifest[];
}

// It exits at once, whatever the operator's modules have left running.
const DESCRIBE = `import { writeFileSync } from 'node:fs';
const manifests = kit.manifestsOf(operator, JSON.parse(process.argv[2]));
writeFileSync(process.argv[3], JSON.stringify({ package: operator.name, manifests }));
process.exit();`;

/** The manifests of a `controller-kit` operator. It loads the project's code, in a process of its own. */
export async function operatorManifests(
  directory: string,
  options: OperatorManifestsOptions,
): Promise<OperatorManifests> {
  const project = await readOperatorProject(directory);
  const { image, version = project.version, signal } = options;
  parseReference(image);
  if (!version)
    throw invalidOption(`The package.json in ${directory} has no version. Give it one.`);
  const scratch = await mkdtemp(join(tmpdir(), 'olm-operator-'));
  try {
    const [program, output] = [join(scratch, 'main.mjs'), join(scratch, 'manifests.json')];
    await writeFile(program, await bundleProgram(project, DESCRIBE));
    const release = JSON.stringify({ image, version, description: project.description });
    await promisify(execFile)(process.execPath, [program, release, output], {
      cwd: directory,
      signal,
    }).catch((cause: Error & { stderr?: string }) => {
      signal?.throwIfAborted();
      const said = /^\w*Error\b.*/m.exec(cause.stderr ?? '')?.[0] ?? cause.message;
      throw invalidInput(`${project.entry} failed as it was loaded. ${said}`, { cause });
    });
    return { ...(JSON.parse(await readFile(output, 'utf8')) as OperatorManifests), version };
  } finally {
    await rm(scratch, { recursive: true });
  }
}
