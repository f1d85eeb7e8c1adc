import type { Controller } from '../runtime/context.ts';
import { copies } from './copy-controller.ts';
import { noticeController } from './notice-controller.ts';
import { olmConfigController } from './olm-config-controller.ts';

/** An engine that serves one install makes no copies: nothing would be there to remove them. */
function unlessSingleInstall(controller: Controller): Controller {
  return {
    ...controller,
    setUp: (context, enqueue) =>
      context.settings.only ? () => Promise.resolve() : controller.setUp(context, enqueue),
  };
}

const readingCopies = [...copies.controllers, olmConfigController];

export const COPY_CONTROLLERS: readonly Controller[] = [
  ...readingCopies.map((controller) => ({ ...controller, needsSlowCaches: true })),
  noticeController,
].map(unlessSingleInstall);
