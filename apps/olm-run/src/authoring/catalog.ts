import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import * as authoring from '@olm-ts/authoring';
import { withRendering, type RenderFlags } from '../catalog/rendering.ts';
import type { OutputFlags } from '../flags.ts';
import { printDocument } from '../terminal/documents.ts';
import { printResult, printText } from '../terminal/output.ts';
import { safeLine } from '../terminal/text.ts';

type AddFlags = Omit<RenderFlags, 'output'> &
  OutputFlags &
  Pick<authoring.AddOptions, 'replaces' | 'skips' | 'skipRange' | 'overwrite'> & {
    channel?: string[];
  };

export async function init(
  name: string,
  flags: authoring.InitPackageOptions & Pick<RenderFlags, 'output'>,
): Promise<void> {
  printDocument(await authoring.initPackage(name, flags), flags.output);
}

export async function add(directory: string, source: string, flags: AddFlags): Promise<void> {
  const { channel: channels, replaces, skips, skipRange, overwrite } = flags;
  const added = await withRendering(flags, (options) =>
    authoring.addBundle(directory, source, {
      ...options,
      channels,
      replaces,
      skips,
      skipRange,
      overwrite,
    }),
  );
  printResult(flags, { ok: true, ...added }, describeAdded);
}

function describeAdded({ bundle, channels, written }: authoring.Added): string {
  const edges = channels.map(({ name, entry: { replaces } }) =>
    safeLine(`${bundle} is in channel ${name}${replaces ? `, and replaces ${replaces}` : ''}.`),
  );
  return [...edges, written.length > 0 ? `Wrote ${written.join(', ')}.` : 'Nothing changed.'].join(
    '\n',
  );
}

const TYPES = ['basic', 'semver', 'substitutes'] as const;

export async function renderTemplate(
  first: string | undefined,
  second: string | undefined,
  flags: RenderFlags,
): Promise<void> {
  const type = TYPES.find((each) => each === first);
  const refuse = (message: string) => new authoring.AuthoringError('INVALID_OPTION', message);
  if (second && !type) throw refuse(`"${first}" is no type of template. Use ${TYPES.join(', ')}.`);
  const file = type ? second : first;
  if (!file && process.stdin.isTTY) throw refuse("Name the template's file, or pipe it in.");
  const template = await (file && file !== '-'
    ? readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
        throw refuse(`Cannot read ${file} (${error.code}). Check the path.`);
      })
    : text(process.stdin));
  const documents = await withRendering(flags, (options) =>
    authoring.renderTemplate(template, { ...options, type }),
  );
  for (const document of documents) printDocument(document, flags.output);
}

export async function dockerfile(
  directory: string,
  flags: authoring.DockerfileOptions & { extraLabels?: Record<string, string> },
): Promise<void> {
  const path = await authoring.writeCatalogDockerfile(directory, {
    ...flags,
    labels: flags.extraLabels,
  });
  printText(`Wrote ${path}.`);
}
