import { datedConditions, kinds } from '@olm-ts/api';
import { watch, watchSource, writeStatus, type Reconcile } from '@olm-ts/controller-kit';
import {
  copySettingsOf,
  detailCondition,
  disabledCopiesCondition,
  globalOperatorsOf,
  OLM_CONFIG_NAME,
  PROTECTED_NAMESPACES_ANNOTATION,
  protectedNamespacesOf,
  selectorProblem,
} from '@olm-ts/copied-csv';
import { policyConditions } from '../policy/cluster-policy.ts';
import { csvCache, olmConfigCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';
import { copies, plannedWrites } from './copy-controller.ts';
import { copyDetail, enrolledOriginals } from './copy-detail.ts';

/** A backlog shorter than this, such as one new namespace's, is not worth two status writes. */
const REPORT_AFTER_MS = 2000;

/** Reports in the OLMConfig which detail applies, and whether global operators have their copies. */
export const olmConfigController: Controller = {
  name: 'olm-config',
  setUp(context, enqueue) {
    const { client, settings, signal } = context;
    const configs = context.cache(olmConfigCache);
    const fanOut = copies.of(context);
    const csvs = context.cache(csvCache);
    const detail = copyDetail(context);
    let behindSince: number | undefined;

    fanOut.onBacklog = () => enqueue(OLM_CONFIG_NAME);

    /** Only the backlog can be wrong, so the other copies are not looked at. */
    function isComplete(disabled: boolean): boolean {
      for (const visit of fanOut.backlog()) {
        if (!visit.plan?.isGlobal) continue;
        if (plannedWrites(context, visit).includes(disabled ? 'delete' : 'create')) return false;
      }
      return true;
    }

    const reconcile: Reconcile = async (name) => {
      let config = configs.get({ name });
      if (!config) return;
      const listed = settings.protectedNamespaces.join(',');
      if (listed !== protectedNamespacesOf(config).join(',')) {
        const annotations = { [PROTECTED_NAMESPACES_ANNOTATION]: listed || null };
        const patch = { metadata: { annotations } };
        config = await client.patch(kinds.OLMConfig, { name }, patch, { signal });
      }
      if (fanOut.isPlanning) return { requeueAfterMs: 50 };

      const { disabled } = copySettingsOf(config);
      const complete = isComplete(disabled);
      const now = new Date();
      behindSince = complete ? undefined : (behindSince ?? now.getTime());
      if (behindSince === undefined || now.getTime() - behindSince >= REPORT_AFTER_MS) {
        const choice = detail.current();
        const message = selectorProblem(config);
        const invalid = {
          type: 'CopiedCSVSelectorInvalid',
          status: 'True',
          reason: 'InvalidSelector',
        } as const;
        const wanted = [
          disabledCopiesCondition(disabled, complete),
          detailCondition(choice),
          ...(message ? [{ ...invalid, message }] : []),
          ...(await policyConditions(context)),
        ];
        const conditions = datedConditions(wanted, config.status?.conditions, now);
        const globalOperators = globalOperatorsOf(config, enrolledOriginals(context));
        await writeStatus(context, config, {
          conditions,
          copiedCSVDetail: choice.detail,
          globalOperators,
        });
      }
      if (fanOut.hasBacklog) return { requeueAfterMs: REPORT_AFTER_MS };
    };
    const selects = () => !!copySettingsOf(configs.get({ name: OLM_CONFIG_NAME })).selector;
    const watches = [
      watch(configs, () => OLM_CONFIG_NAME),
      watch(csvs, () => OLM_CONFIG_NAME, selects),
      watchSource(detail, () => OLM_CONFIG_NAME),
    ];
    return { watches, reconcile };
  },
};
