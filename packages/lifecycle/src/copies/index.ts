import type { Controller } from '../runtime/context.ts';
import { copies } from './copy-controller.ts';
import { noticeController } from './notice-controller.ts';
import { olmConfigController } from './olm-config-controller.ts';

export const COPY_CONTROLLERS: readonly Controller[] = [
  ...copies.controllers,
  olmConfigController,
  noticeController,
];
