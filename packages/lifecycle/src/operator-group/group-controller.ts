import { keyOf, parseKey } from '@olm-ts/api';
import { writeStatus } from '@olm-ts/controller-kit';
import { groupStatus, listedApis, prunedApis, selects, targetsOf } from '@olm-ts/tenancy';
import { csvCache, namespaceCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';
import { writeProvidedApis } from './admit-csv.ts';
import { watchGroupAccounts } from './group-account.ts';
import { onMembersChange, originalsIn, servesGroupsIn } from './tenancy-view.ts';

/** Keeps an OperatorGroup's status true, and drops the APIs that no CSV provides any more. */
export const operatorGroupController: Controller = {
  name: 'operator-group',
  concurrency: 4,
  setUp(context, enqueue) {
    const groups = context.cache(operatorGroupCache);
    const namespaces = context.cache(namespaceCache);
    context.cache(csvCache);

    function enqueueGroupsIn(namespace = '') {
      for (const { metadata } of groups.list(namespace)) enqueue(keyOf(metadata));
    }
    const accountOf = watchGroupAccounts(context, enqueueGroupsIn);
    groups.onChange((current, previous) =>
      enqueueGroupsIn((current ?? previous)?.metadata.namespace),
    );
    onMembersChange(context, enqueueGroupsIn);
    namespaces.onChange((current, previous) => {
      for (const group of groups.byIndex('selectsBy', 'label')) {
        const [is, was] = [current, previous].map((each) => !!each && selects(group, each));
        if (is !== was) enqueue(keyOf(group.metadata));
      }
    });

    return async (key) => {
      const { namespace, name } = parseKey(key);
      let group = groups.get({ namespace, name });
      if (!group || !servesGroupsIn(context, namespace)) return;

      const apis = prunedApis(group, originalsIn(context, namespace));
      if (apis.length < listedApis(group).length) {
        group = await writeProvidedApis(context, group, apis);
      }
      const account = await accountOf(group);
      const targets = targetsOf(group, () => namespaces.list());
      const observed = { account, targets, groupsInNamespace: groups.list(namespace).length };
      await writeStatus(context, group, groupStatus(group, observed, new Date()));
    };
  },
};
