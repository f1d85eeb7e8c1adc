/** Times in a status have whole seconds, so this is one to two. */
const STAGE_REPORT_MS = 2000;

/** How much longer a stage that began at `since` has to last before it is worth a write. */
export function stageDelayMs(since: string | undefined, now: Date): number {
  const delayMs = Date.parse(since ?? '') + STAGE_REPORT_MS - now.getTime();
  return delayMs > 0 && delayMs <= STAGE_REPORT_MS ? delayMs : 0;
}
