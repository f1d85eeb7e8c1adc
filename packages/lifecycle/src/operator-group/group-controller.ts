import { parseKey } from '@olm-ts/api';
import { watch, watchChanges, writeStatus } from '@olm-ts/controller-kit';
import { groupStatus, listedApis, prunedApis, selects, targetsOf } from '@olm-ts/tenancy';
import { namespaceCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';
import { writeProvidedApis } from './admit-csv.ts';
import { watchGroupAccounts } from './group-account.ts';
import { originalsIn, watchMembers } from './tenancy-view.ts';

/** Keeps an OperatorGroup's status true, and drops the APIs that no CSV provides any more. */
export const operatorGroupController: Controller = {
  name: 'operator-group',
  concurrency: 4,
  setUp(context, enqueue) {
    const groups = context.cache(operatorGroupCache);
    const namespaces = context.cache(namespaceCache);
    const accountOf = watchGroupAccounts(context, (namespace) => enqueue(groups.list(namespace)));

    return {
      watches: [
        watch(groups, ({ metadata }) => groups.list(metadata.namespace)),
        watchMembers(context),
        watchChanges(namespaces, (current, previous) =>
          groups.byIndex('selectsBy', 'label').filter((group) => {
            const [is, was] = [current, previous].map((each) => !!each && selects(group, each));
            return is !== was;
          }),
        ),
      ],
      async reconcile(key) {
        const { namespace, name } = parseKey(key);
        let group = groups.get({ namespace, name });
        if (!group || !context.scope.watchesNamespace(namespace)) return;

        const apis = prunedApis(group, originalsIn(context, namespace));
        if (apis.length < listedApis(group).length) {
          group = await writeProvidedApis(context, group, apis);
        }
        const account = await accountOf(group);
        const targets = targetsOf(group, () => namespaces.list());
        const observed = { account, targets, groupsInNamespace: groups.list(namespace).length };
        await writeStatus(context, group, groupStatus(group, observed, new Date()));
      },
    };
  },
};
