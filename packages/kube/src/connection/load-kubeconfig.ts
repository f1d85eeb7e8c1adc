import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { recordOf } from '@olm-ts/api';
import { load, YAMLException } from 'js-yaml';
import { KubeError, toError } from '../errors.ts';
import { kubeconfigEndpoint } from './kubeconfig-endpoint.ts';
import { CLUSTER, CONTEXT, missingContext, sectionOf, TOP_LEVEL, USER } from './kubeconfig.ts';

/** Merges files as kubectl does: the first to set something wins. */
export async function loadKubeconfig(paths: readonly string[], contextName?: string) {
  const files = await Promise.all(paths.map(loadFile));
  const entriesOf = (kind: 'cluster' | 'user' | 'context') =>
    files.flatMap(({ file, config }) =>
      (config[`${kind}s`] ?? []).map((entry) => ({ file, name: entry.name, fields: entry[kind] })),
    );
  const find = (kind: 'cluster' | 'user' | 'context', name: string | undefined) =>
    entriesOf(kind).find((entry) => entry.name === name);

  return kubeconfigEndpoint(`the kubeconfig ${paths.join(' and ')}`, () => {
    const name = contextName || files.map(({ config }) => config['current-context']).find(Boolean);
    const found = find('context', name);
    if (!found)
      throw missingContext(
        name,
        entriesOf('context').map(({ name }) => String(name)),
      );
    const context = sectionOf(CONTEXT, found.fields);
    const [cluster, user] = [find('cluster', context.cluster), find('user', context.user)];
    return {
      clusterName: context.cluster ?? '',
      namespace: context.namespace,
      cluster: { fields: sectionOf(CLUSTER, cluster?.fields), file: cluster?.file ?? '' },
      user: { fields: sectionOf(USER, user?.fields), file: user?.file ?? '' },
    };
  });
}

/** The groups, uid and extras with which the files have the user `name` act as `as`, if they do. */
export async function impersonationIn(paths: readonly string[], name: string, as: string) {
  // A KubeConfig cannot have come from a file that does not load.
  const files = await Promise.all(paths.map((path) => loadFile(path).catch(() => undefined)));
  const entry = files
    .flatMap((each) => each?.config.users ?? [])
    .find((each) => each.name === name);
  const user = recordOf(entry?.user);
  const { 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra } = user;
  return user.as === as
    ? { 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra }
    : undefined;
}

async function loadFile(path: string) {
  try {
    const config = sectionOf(TOP_LEVEL, load(await readFile(path, 'utf8'), { json: true }));
    return { file: resolve(path), config };
  } catch (error) {
    // A YAML error quotes nearby lines, which may hold a key, so it is not kept as the cause.
    const reason =
      error instanceof YAMLException
        ? `${error.reason}${error.mark ? ` on line ${error.mark.line + 1}` : ''}`
        : toError(error).message;
    throw new KubeError(
      'BAD_KUBECONFIG',
      `Cannot read the kubeconfig ${path}: ${reason}. Correct it, or name another file.`,
    );
  }
}
