import manifest from '../../package.json' with { type: 'json' };

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

const operator = (name: string, group: string) => `import {
  defineController,
  defineOperator,
  defineResource,
  defineWebhook,
  kinds,
  z,
} from '@olm-ts/controller-kit/operator';

export const Website = defineResource({
  group: '${group}',
  kind: 'Website',
  version: 'v1',
  description: 'A web server that is kept running.',
  spec: z.object({
    image: z.string(),
    size: z.enum(['small', 'large']).default('small'),
  }),
  status: z.object({ readyReplicas: z.int() }),
  example: { image: 'nginx:1.29' },
});

const websites = defineController({
  for: Website,
  owns: [kinds.Deployment],

  async reconcile({ metadata, spec }, { ensure, setStatus, setCondition }) {
    const replicas = spec.size === 'large' ? 3 : 1;
    const labels = { website: metadata.name };
    const containers = [{ name: 'web', image: spec.image }];
    const { status } = await ensure(kinds.Deployment, {
      spec: {
        replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers } },
      },
    });
    const readyReplicas = status?.readyReplicas ?? 0;
    const isReady = readyReplicas >= replicas;
    setStatus({ readyReplicas });
    setCondition('Ready', isReady, isReady ? 'Serving' : 'Starting');
  },

  // A deleted Website stays until this succeeds. Undo here what you did outside the cluster.
  async finalize({ metadata }, { remove, recordEvent }) {
    await remove(kinds.Deployment);
    recordEvent('Retired', \`\${metadata.name} is no longer served.\`);
  },
});

const pinnedImages = defineWebhook({
  for: Website,
  validate({ spec }) {
    if (spec.image.endsWith(':latest')) return 'Name a release of the image, not "latest".';
  },
});

export default defineOperator({
  name: '${name}',
  controllers: [websites],
  webhooks: [pinnedImages],
});
`;

const TEST = `import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { kinds } from '@olm-ts/controller-kit/operator';
import { startInSandbox } from '@olm-ts/controller-kit/sandbox';
import operator, { Website } from './operator.ts';

// A real API server, whose pods are only marked as ready.
const { client, until, untilGone, stop } = await startInSandbox(operator);
after(stop);

const { apiVersion, kind } = Website;
const metadata = { namespace: 'default', name: 'hello' };
const create = (image: string) => client.create({ apiVersion, kind, metadata, spec: { image } });

test('a Website has a Deployment until it is deleted', async () => {
  await create('nginx:1.29');
  await until(Website, metadata, ({ status }) => status?.readyReplicas === 1);
  const { spec } = await until(kinds.Deployment, metadata);
  assert.equal(spec?.template.spec?.containers[0]?.image, 'nginx:1.29');

  await client.delete(Website, metadata);
  await untilGone(Website, metadata);
  assert.equal(await client.get(kinds.Deployment, metadata), undefined);
});

test('an image without a release is refused', async () => {
  await assert.rejects(create('nginx:latest'), /Name a release/);
});
`;

const MAIN = `// Runs the operator on this machine, against your kubeconfig's cluster, which cannot call webhooks here.
import { start } from '@olm-ts/controller-kit/operator';
import operator from './operator.ts';

await start(operator, { webhooks: false, health: { host: '127.0.0.1' } });
`;

const readme = (name: string) => `# ${name}

A Kubernetes operator. All of it is in \`src/operator.ts\`.

| To                                     | Run                                               |
| -------------------------------------- | ------------------------------------------------- |
| Test it on a throwaway API server      | \`npm test\`                                        |
| Run it on a cluster that has its CRD   | \`npm start\`                                       |
| Push its image                         | \`npx olm-run push . <image>\`                      |
| Write its bundle to \`bundle/\`          | \`npx olm-run generate bundle . --image <image>\`   |
| Install that bundle                    | \`npx olm-run bundle ./bundle\`                     |
`;

/** The files of a new operator, by their paths. */
export function projectFiles(name: string, group: string): Record<string, string> {
  // The packages are versioned together.
  const { version } = manifest;
  return {
    '.gitignore': 'node_modules\n',
    'README.md': readme(name),
    'package.json': json({
      name,
      version: '0.1.0',
      description: 'Keeps web servers running.',
      private: true,
      type: 'module',
      main: 'src/operator.ts',
      scripts: { start: 'tsx src/main.ts', test: 'tsc && tsx --test src/*.test.ts' },
      dependencies: { '@olm-ts/controller-kit': version },
      devDependencies: {
        '@olm-ts/sandbox': version,
        '@types/node': '20.19.43',
        esbuild: '0.27.7',
        'olm-run': version,
        tsx: '4.23.18',
        typescript: '6.0.3',
      },
    }),
    'tsconfig.json': json({
      compilerOptions: {
        target: 'ES2023',
        module: 'NodeNext',
        types: ['node'],
        strict: true,
        noEmit: true,
        allowImportingTsExtensions: true,
        skipLibCheck: true,
      },
      include: ['src'],
    }),
    'src/main.ts': MAIN,
    'src/operator.ts': operator(name, group),
    'src/operator.test.ts': TEST,
  };
}
