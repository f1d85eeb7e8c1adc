import type { Controller } from '../runtime/context.ts';
import { componentLabelController, subscriptionLabelController } from './label-controllers.ts';
import { operatorController } from './operator-controller.ts';

export const OPERATOR_CONTROLLERS: readonly Controller[] = [
  subscriptionLabelController,
  componentLabelController,
  operatorController,
];
