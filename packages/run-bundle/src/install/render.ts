import { kinds, type KubeObject } from '@olm-ts/api';
import { bundleObjects, checkCsv, csvObjects, isKind } from '@olm-ts/installer';
import { memberAnnotations } from '@olm-ts/tenancy';
import { RunError } from '../errors.ts';
import { runTask } from '../task.ts';
import { fetchDependencies } from './dependencies.ts';
import { checkNamespaceName, chooseTargets, parseInstallMode } from './install-mode.ts';
import { loadBundle, type BundleSource } from './load-bundle.ts';
import { newGroup } from './operator-group.ts';
import type { BundleOptions } from './options.ts';

/** The objects that installing a bundle in an empty namespace creates. It needs no cluster. */
export function renderInstall(
  source: BundleSource,
  options: BundleOptions = {},
): Promise<KubeObject[]> {
  return runTask(options, async (task) => {
    const { namespace = 'default', installMode } = options;
    checkNamespaceName(namespace);
    const asked = installMode ? parseInstallMode(installMode, namespace) : undefined;
    const bundle = await loadBundle(task, source, options.pull);
    const anywhere = { namespace, csvs: [], hasOtherCatalogs: () => Promise.resolve(true) };
    const bundles = [bundle, ...(await fetchDependencies(task, bundle, anywhere, options))];
    const csvs = bundles.map(({ csv }) => csv);
    const targets = chooseTargets(csvs, namespace, asked);
    const group = newGroup(namespace, targets);

    const objects = bundles.flatMap((each) => {
      const [problem] = checkCsv(each.csv);
      if (problem)
        throw new RunError(
          'REFUSED',
          `${each.csv.metadata.name} cannot be installed: ${problem.message}${problem.remedy ? `. ${problem.remedy}` : ''}`,
        );
      const [placed = each.csv, ...rest] = bundleObjects(each, { namespace });
      const annotations = memberAnnotations(placed, group, targets);
      const csv = { ...each.csv, metadata: { ...placed.metadata, namespace, annotations } };
      const shipped = rest.map((object) => inNamespace(object, namespace));
      return [csv, ...shipped, ...csvObjects(csv, { group })];
    });
    return [group, ...objects];
  });
}

/** Only a cluster knows the scope of other kinds, so those are left without a namespace. */
function inNamespace(object: KubeObject, namespace: string): KubeObject {
  const namespaced = Object.values(kinds).some(
    (type) => type.namespaced && isKind<KubeObject>(object, type),
  );
  return namespaced ? { ...object, metadata: { ...object.metadata, namespace } } : object;
}
