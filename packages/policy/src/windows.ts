import { parseDuration, type UpgradePolicy } from '@olm-ts/api';
import { Cron } from 'croner';

type Window = NonNullable<UpgradePolicy['windows']>[number];

/** Where a moment lies among some windows. That holds at least `until` a time in epoch milliseconds. */
export type WindowState =
  | { readonly is: 'open'; readonly until: number }
  | { readonly is: 'closed'; readonly until: number; readonly next: Window }
  | { readonly is: 'invalid'; readonly index: number; readonly cause: string };

const LONGEST_MS = 366 * 24 * 3_600_000;
const MOST_REMEMBERED = 1000;

/** Time zones make an answer cost milliseconds, and each reconcile asks again. */
const remembered = new Map<string, { since: number; state: WindowState }>();

/** One bad window closes them all: the others may have been meant as something else too. */
export function windowsAt(windows: readonly Window[], now: number): WindowState {
  const key = JSON.stringify(windows);
  const known = remembered.get(key);
  if (known && (known.state.is === 'invalid' || (known.since <= now && now < known.state.until)))
    return known.state;
  const state = judge(windows, now);
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  remembered.set(key, { since: now, state });
  return state;
}

function judge(windows: readonly Window[], now: number): WindowState {
  const spans = [];
  for (const [index, window] of windows.entries()) {
    const span = currentOrNext(window, now);
    if (typeof span === 'string') return { is: 'invalid', index, cause: span };
    spans.push({ ...span, window });
  }
  const open = spans.filter(({ opens }) => opens <= now);
  if (open.length > 0) return { is: 'open', until: Math.max(...open.map(({ closes }) => closes)) };
  const first = spans.reduce((a, b) => (b.opens < a.opens ? b : a));
  return { is: 'closed', until: first.opens, next: first.window };
}

/** The first span of a window that has not ended by `now`, or what is wrong with the window. */
function currentOrNext({ schedule, duration, timeZone }: Window, now: number) {
  const length = parseDuration(duration);
  if (length === undefined || length < 1000 || length > LONGEST_MS)
    return `has the duration ${JSON.stringify(duration)}: write one from 1s to 8784h, such as "4h" or "90m"`;
  const timezone = timeZone || 'UTC';
  if (!isTimeZone(timezone))
    return `has the unknown timeZone ${JSON.stringify(timeZone)}: write an IANA name, such as "Europe/Berlin"`;

  const bad = `has the schedule ${JSON.stringify(schedule)}`;
  // The library would take seconds, years and single dates too, and a sixth field shifts the others.
  if (!/^(@[a-z]+|[^\s:]+(\s+[^\s:]+){4})$/.test(schedule.trim()))
    return `${bad}: write five cron fields (minute, hour, day, month, weekday), such as "0 2 * * sat"`;
  try {
    const opens = firstAfter(new Cron(schedule.trim(), { timezone }), now - length);
    return opens === undefined ? `${bad}, which never comes` : { opens, closes: opens + length };
  } catch (error) {
    return `${bad}: ${(error as Error).message.replace(/^Cron\w+: |\.$/g, '')}`;
  }
}

/** From within an hour that the clocks repeat, the library may answer with its first passing. */
function firstAfter(cron: Cron, time: number): number | undefined {
  for (let from = time; ; from += 60_000) {
    const next = cron.nextRun(new Date(from))?.getTime();
    if (next === undefined || next > time) return next;
  }
}

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return true;
  } catch {
    return false;
  }
}
