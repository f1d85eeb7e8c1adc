import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Property } from '@olm-ts/api';
import { catalogFromBytes, type ChannelEntry } from '@olm-ts/catalog';
import { onTestFinished } from 'vitest';
import { csv } from './objects.ts';

export const WIDGET = { group: 'example.com', kind: 'Widget', version: 'v1' };
export const ICON = { base64data: 'aWNvbg==', mediatype: 'image/png' };

export function bundle(name: string, version: string, ...properties: Property[]) {
  return {
    schema: 'olm.bundle',
    name: `${name}.v${version}`,
    package: name,
    image: `registry.example/${name}:v${version}`,
    properties: [{ type: 'olm.package', value: { packageName: name, version } }, ...properties],
  };
}

export function channel(packageName: string, entries: ChannelEntry[], name = 'stable') {
  return { schema: 'olm.channel', name, package: packageName, entries };
}

export function declaration(name: string) {
  return { schema: 'olm.package', name, defaultChannel: 'stable' };
}

/** A package whose 2.0.0 replaces its 1.0.0, and has the given properties. */
export function soundPackage(name: string, ...properties: Property[]): object[] {
  const [first, second] = [`${name}.v1.0.0`, `${name}.v2.0.0`];
  return [
    declaration(name),
    channel(name, [{ name: first }, { name: second, replaces: first }]),
    bundle(name, '1.0.0'),
    bundle(name, '2.0.0', ...properties),
  ];
}

export function namedCsv(name: string, spec: object = {}) {
  const bare = {
    installModes: undefined,
    customresourcedefinitions: undefined,
    strategy: { deployments: [] },
  };
  // As in a file: with no undefined fields.
  return JSON.parse(
    JSON.stringify(
      csv('app', '1.0.0', { metadata: { name }, displayName: 'Widgets', ...bare, ...spec }),
    ),
  );
}

export function jsonLines(documents: readonly object[]): string {
  return documents.map((document) => `${JSON.stringify(document)}\n`).join('');
}

export function catalogOf(content: string | readonly object[]) {
  return catalogFromBytes(Buffer.from(typeof content === 'string' ? content : jsonLines(content)));
}

/** A directory that lasts as long as the test. */
export async function directoryOf(files: Record<string, string>): Promise<string> {
  const root = await mkdtemp(join(tmpdir(), 'catalog-test-'));
  onTestFinished(() => rm(root, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
  return root;
}
