import { readFile } from 'node:fs/promises';
import { resolveDigest } from '@olm-ts/oci';
import { pushImage, type ImageRecipe } from '@olm-ts/oci/push';
import { pushController, pushLocalNode } from '../../image/build-image.ts';
import { NODE_PATH } from '../../image/local-node.ts';

function required(name: string, meaning: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`Set ${name} to ${meaning}. See docs/contributing.md.`);
  return value;
}

/** Never a default: the suite removes every operator from this cluster. */
export const KUBECONFIG = required('KUBECONFIG', 'the kubeconfig of a throwaway cluster');
/** As this machine reaches it. */
export const REGISTRY = required('E2E_REGISTRY', 'the host of a registry to push to');
/** The same registry, as nodes and pods reach it. */
export const CLUSTER_REGISTRY = process.env.E2E_CLUSTER_REGISTRY ?? REGISTRY;

const options = { insecureRegistries: [REGISTRY] };
const remote = (name: string) => `${REGISTRY}/olm-e2e/${name}`;
const inCluster = (name: string) => `${CLUSTER_REGISTRY}/olm-e2e/${name}`;

/** Pushes `name`, such as `widget:1`, and returns its reference for use in the cluster. */
export async function push(name: string, recipe: ImageRecipe): Promise<string> {
  await pushImage(remote(name), recipe, options);
  return inCluster(name);
}

async function nodeBase(): Promise<string> {
  if (process.env.E2E_BASE_IMAGE) return process.env.E2E_BASE_IMAGE;
  const pushed = remote(`controller:node-${process.version}`);
  return resolveDigest(pushed, options).then(
    () => pushed,
    () => pushLocalNode(pushed, options),
  );
}

/** Pushes the built controller and the test operator. Digests make a node pull what has changed. */
export async function pushPrograms() {
  const base = await nodeBase();
  const { digest: controller } = await pushController(remote('controller'), base, options);
  const files = {
    '/operator.mjs': await readFile(new URL('../fixtures/operator.js', import.meta.url)),
  };
  const config = { Entrypoint: [NODE_PATH, '/operator.mjs'], Cmd: [], User: '65532' };
  const operator = await pushImage(remote('operator'), { base, files, config }, options);
  return {
    controller: inCluster(`controller@${controller}`),
    operator: inCluster(`operator@${operator}`),
    /** For a recipe's `base`. */
    controllerBase: remote(`controller@${controller}`),
  };
}

export type Programs = Awaited<ReturnType<typeof pushPrograms>>;
