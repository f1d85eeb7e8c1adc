import type { Controller } from '@olm-ts/controller-kit';
import { componentLabelController, subscriptionLabelController } from './label-controllers.ts';
import { operatorController } from './operator-controller.ts';

export const OPERATOR_CONTROLLERS: readonly Controller[] = [
  subscriptionLabelController,
  componentLabelController,
  operatorController,
];
