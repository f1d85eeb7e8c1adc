import { text } from 'node:stream/consumers';
import * as authoring from '@olm-ts/authoring';
import { pullOptionsOf, type OutputFlags, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printDocument } from '../terminal/documents.ts';
import { printResult, printWarning } from '../terminal/output.ts';
import { safeLine } from '../terminal/text.ts';

interface GenerateFlags extends OutputFlags, RegistryFlags {
  image?: string;
  inputDir?: string;
  deployDir?: string;
  crdsDir?: string;
  package?: string;
  version?: string;
  channels?: string[];
  defaultChannel?: string;
  kustomizeDir: string;
  extraServiceAccounts?: string[];
  useImageDigests?: boolean;
  outputDir: string;
  stdout?: boolean;
  manifests?: boolean;
  metadata?: boolean;
  overwrite: boolean;
  quiet?: boolean;
}

const missing = (message: string) => new authoring.AuthoringError('INVALID_OPTION', message);

async function readInput({ inputDir, deployDir, crdsDir, outputDir }: GenerateFlags) {
  const directories = [inputDir, deployDir, crdsDir].filter((each) => each !== undefined);
  const input =
    directories.length > 0
      ? await authoring.readManifests(directories, { except: outputDir })
      : authoring.parseManifests(
          process.stdin.isTTY ? '' : await text(process.stdin),
          'Standard input',
        );
  // A failed kustomize prints nothing, and must not empty the bundle.
  if (input.manifests.length > 0) return input;
  throw missing('There are no manifests. Pipe them in, or name their directory with --input-dir.');
}

async function readOperator(directory: string | undefined, flags: GenerateFlags) {
  const { image, version } = flags;
  if (directory === undefined && image === undefined) return undefined;
  if (!image)
    throw missing(
      "Name the operator's image with --image. For a directory of manifests, use --input-dir.",
    );
  if (flags.inputDir ?? flags.deployDir ?? flags.crdsDir ?? flags.package)
    throw missing(
      'An operator gives its own manifests and package name. Leave out the flags for those.',
    );
  const options = { image, version, signal: interruptSignal() };
  return { ...(await authoring.operatorManifests(directory ?? '.', options)), notes: [] };
}

export async function generate(directory: string | undefined, flags: GenerateFlags): Promise<void> {
  const operator = await readOperator(directory, flags);
  const name = operator?.package ?? flags.package ?? (await authoring.projectName('.'));
  if (!name) throw missing('The package has no name. Give one with --package.');
  const only =
    flags.manifests === flags.metadata ? undefined : flags.manifests ? 'manifests' : 'metadata';
  const input =
    operator ?? (only === 'metadata' ? { manifests: [], notes: [] } : await readInput(flags));
  const epoch = Number.parseInt(process.env.SOURCE_DATE_EPOCH ?? '');
  let bundle = authoring.generateBundle({
    ...flags,
    package: name,
    // The metadata holds no version.
    version: flags.version ?? (only === 'metadata' ? '0.0.0' : undefined),
    manifests: await authoring.withBaseCsv(input.manifests, name, flags.kustomizeDir),
    createdAt: Number.isNaN(epoch) ? undefined : new Date(epoch * 1000),
  });
  if (flags.useImageDigests) {
    bundle = await authoring.pinImages(bundle, {
      ...pullOptionsOf(flags),
      signal: interruptSignal(),
    });
  }

  const { written, notes: others } = flags.stdout
    ? { written: [], notes: [] }
    : await authoring.writeBundle(bundle, flags.outputDir, {
        dockerfile: 'bundle.Dockerfile',
        only,
        overwrite: flags.overwrite,
      });
  const notes = only === 'metadata' ? [] : [...input.notes, ...bundle.notes, ...others];
  for (const note of notes) printWarning(safeLine(note));
  const csv = bundle.csv.metadata.name;
  if (flags.stdout)
    for (const object of [bundle.csv, ...bundle.manifests]) printDocument(object, 'yaml');
  else if (!flags.quiet || flags.output === 'json') {
    printResult(
      flags,
      { ok: true, csv, written, notes },
      () => `Wrote ${only === 'metadata' ? 'the metadata' : csv} to ${flags.outputDir}.`,
    );
  }
}
