import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { csv } from './objects.ts';
import { onTestFinished } from 'vitest';

export const WIDGET_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.test' },
  spec: {
    group: 'example.test',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } },
    ],
  },
};

/** A CSV about which validation has nothing to say, until `spec` or `annotations` change it. */
export function widgetCsv(spec = {}, annotations = {}) {
  const template = {
    spec: {
      serviceAccountName: 'manager',
      containers: [{ name: 'manager', image: 'r.test/manager:1' }],
    },
  };
  const built = csv('widget', '1.0.0', {
    annotations: {
      'alm-examples': '[{"apiVersion":"example.test/v1","kind":"Widget"}]',
      ...annotations,
    },
    displayName: 'Widget',
    minKubeVersion: '1.30.0',
    installModes: [{ type: 'OwnNamespace', supported: true }],
    customresourcedefinitions: {
      owned: [{ name: 'widgets.example.test', version: 'v1', kind: 'Widget' }],
    },
    strategy: { deployments: [{ name: 'manager', spec: { selector: {}, template } }] },
    ...spec,
  });
  // As in a file: with no undefined fields.
  return JSON.parse(JSON.stringify(built));
}

/** An `annotations.yaml`. Values go in unquoted, and undefined ones are left out. */
export function annotationsFile(changes = {}): string {
  const values = {
    'mediatype.v1': 'registry+v1',
    'manifests.v1': 'manifests/',
    'metadata.v1': 'metadata/',
    'package.v1': 'widget',
    'channels.v1': 'stable',
    ...changes,
  };
  const lines = Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `  operators.operatorframework.io.bundle.${key}: ${value}\n`);
  return `annotations:\n${lines.join('')}`;
}

/** A valid bundle's files, with changes. An object becomes JSON, and undefined removes a file. */
export function bundleFiles(changes = {}): Record<string, string | Buffer> {
  const files = {
    'manifests/crd.yaml': WIDGET_CRD,
    'manifests/csv.yaml': widgetCsv(),
    'metadata/annotations.yaml': annotationsFile(),
    ...changes,
  };
  return Object.fromEntries(
    Object.entries(files)
      .filter(([, content]) => content !== undefined)
      .map(([path, content]) => [
        path,
        typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      ]),
  );
}

/** A directory with these files, which goes when the test ends. */
export async function directoryWith(files: Record<string, string | Buffer>): Promise<string> {
  const root = await mkdtemp(join(tmpdir(), 'bundle-'));
  onTestFinished(() => rm(root, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
  return root;
}
