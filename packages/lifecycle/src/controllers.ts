import { catalogSourceController } from './catalog-source/source-controller.ts';
import { copies } from './copies/copy-controller.ts';
import { noticeController } from './copies/notice-controller.ts';
import { olmConfigController } from './copies/olm-config-controller.ts';
import { csvController } from './csv/csv-controller.ts';
import { addOnController } from './install-plan/add-on-controller.ts';
import { installPlanController } from './install-plan/controller.ts';
import { operatorConditionController } from './operator-condition/operator-condition-controller.ts';
import { apiRoleController } from './operator-group/api-roles.ts';
import { operatorGroupController } from './operator-group/group-controller.ts';
import { groupRoleController } from './operator-group/group-roles.ts';
import { extendedRbac } from './operator-group/rbac-controller.ts';
import { targetLabelController } from './operator-group/target-labels.ts';
import {
  componentLabelController,
  subscriptionLabelController,
} from './operator/label-controllers.ts';
import { operatorController } from './operator/operator-controller.ts';
import type { Controller, Duty } from './runtime/context.ts';
import { subscriptionController } from './subscription/controller.ts';
import { journalController } from './subscription/journal.ts';

export const CONTROLLERS: Record<Duty, readonly Controller[]> = {
  installs: [
    catalogSourceController,
    subscriptionController,
    installPlanController,
    addOnController,
    csvController,
    operatorConditionController,
    operatorGroupController,
    targetLabelController,
    groupRoleController,
    apiRoleController,
    ...extendedRbac.controllers,
  ],
  journal: [journalController],
  operators: [subscriptionLabelController, componentLabelController, operatorController],
  copies: [...copies.controllers, olmConfigController],
  // A server reads every Event to find these, which copies need not wait for.
  notices: [noticeController],
};
