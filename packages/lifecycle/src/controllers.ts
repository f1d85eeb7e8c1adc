import { catalogSourceController } from './catalog-source/source-controller.ts';
import { COPY_CONTROLLERS } from './copies/index.ts';
import { csvController } from './csv/csv-controller.ts';
import { installPlanController } from './install-plan/controller.ts';
import { operatorConditionController } from './operator-condition/operator-condition-controller.ts';
import { OPERATOR_GROUP_CONTROLLERS } from './operator-group/index.ts';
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
    csvController,
    operatorConditionController,
    ...OPERATOR_GROUP_CONTROLLERS,
  ],
  journal: [journalController],
  operators: [subscriptionLabelController, componentLabelController, operatorController],
  copies: COPY_CONTROLLERS,
};
