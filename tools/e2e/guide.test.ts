import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { kinds } from '@olm-ts/api';
import { expect, onTestFinished, test } from 'vitest';
import { blocks, codeIn, pack, patched, shell } from './guide/guide.ts';
import { CLUSTER_REGISTRY, KUBECONFIG, openCluster, push, REGISTRY } from './harness/index.ts';

const cluster = await openCluster();
const { client, programs } = cluster;

/** The test's registry has no TLS, and the default base images may be out of reach. */
const forThisRegistry = (code) =>
  code
    .replace(/olm-run push \. .*/, `$& --base-image ${programs.controllerBase}`)
    .replace(/olm-run push \.\/catalog .*/, '$& --base-image scratch')
    .replace(/olm-run (push|catalog add) .*/g, '$& --use-http');

/** What a reader would only look at, checked before the last step removes it. */
const CHECKS = `
kubectl get crd websites.example.com -o jsonpath='stored: {.status.storedVersions}{"\\n"}'
kubectl get websites.v1.example.com hello -o jsonpath='v1: {.spec.size} {.metadata.finalizers}{"\\n"}'
kubectl patch website hello --type merge --patch 'spec: {image: "a:latest"}' 2>&1 || true
kubectl patch website hello --type merge --patch 'spec: {replicas: 2}'
kubectl wait website/hello --for=jsonpath='{.status.readyReplicas}'=2 --timeout=2m
kubectl get pods -n operators -l app.kubernetes.io/name=website \\
  -o jsonpath='restarts: {.items[*].status.containerStatuses[*].restartCount}{"\\n"}'`;

test(
  'the guide takes an operator from an empty folder to its second version',
  { timeout: 900_000 },
  async () => {
    expect(REGISTRY, 'the guide has one name for its registry').toBe(CLUSTER_REGISTRY);
    const folder = await mkdtemp(join(tmpdir(), 'olm-guide-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const PACKS = join(folder, 'packs');
    const config = {
      Entrypoint: ['node', '-e', 'setInterval(() => {}, 1e6); process.on("SIGTERM", process.exit)'],
    };
    const [WEB_IMAGE] = await Promise.all([
      push('web:1', { base: programs.controllerBase, files: {}, config }),
      cluster.installController(),
      pack(PACKS),
    ]);

    const second = patched(codeIn('ts'), codeIn('diff'));
    expect(second.split('\n').length).toBeLessThan(100);
    await writeFile(join(folder, 'first.ts'), codeIn('ts'));
    await writeFile(join(folder, 'second.ts'), second);
    const standIns = {
      ts: 'diff ../first.ts src/operator.ts',
      diff: 'cp ../second.ts src/operator.ts',
      text: CHECKS,
    };
    const commands = blocks.map(
      ({ language, code }) => standIns[language] ?? forThisRegistry(code),
    );
    const printed = await shell(folder, commands, {
      PACKS,
      WEB_IMAGE,
      KUBECONFIG,
      // kubectl would remember the versions that an earlier cluster at this address served.
      KUBECACHEDIR: join(folder, 'kubectl'),
      REGISTRY: `${REGISTRY}/olm-e2e`,
    });

    expect(printed.match(/pass 2\n. fail 0\n/g)).toHaveLength(2);
    expect(printed).toContain(codeIn('text'));
    expect(printed).toContain('stored: ["v2"]\nv1: large ["website.olm-ts.dev/finalizer"]\n');
    expect(printed).toContain('denied the request: Name a release');
    expect(printed).toMatch(/restarts: 0( 0)?\n/);
    expect(
      await client.get(kinds.Deployment, { namespace: 'default', name: 'hello' }),
    ).toBeUndefined();
    const events = await client.list(kinds.Event, {
      namespace: 'default',
      fieldSelector: 'reason=Retired',
    });
    expect(events).not.toEqual([]);
  },
);
