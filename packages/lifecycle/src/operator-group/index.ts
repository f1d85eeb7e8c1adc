import type { Controller } from '../runtime/context.ts';
import { apiRoleController } from './api-roles.ts';
import { operatorGroupController } from './group-controller.ts';
import { groupRoleController } from './group-roles.ts';
import { extendedRbac } from './rbac-controller.ts';
import { targetLabelController } from './target-labels.ts';

export const OPERATOR_GROUP_CONTROLLERS: readonly Controller[] = [
  operatorGroupController,
  targetLabelController,
  groupRoleController,
  apiRoleController,
  ...extendedRbac.controllers,
];
