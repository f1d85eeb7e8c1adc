import type { ProgressEvent as RunEvent } from '@olm-ts/run-bundle';
import { printWarning } from './output.ts';
import { paint, safeLine } from './text.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 80;
const stream = process.stderr;

/** A `detail` says how far the current step has come. */
type ProgressEvent = RunEvent | { readonly type: 'detail'; readonly message: string };

export interface Progress {
  readonly report: (event: ProgressEvent) => void;
  /** Closes the current step. Call it before printing anything else. */
  readonly end: (outcome: 'done' | 'failed') => void;
}

/** Progress on standard error: live on a terminal, a plain line for each event elsewhere. */
export function createProgress(): Progress {
  return stream.isTTY && !process.env.CI && process.env.TERM !== 'dumb'
    ? liveLines()
    : plainLines();
}

/** Runs `work` with progress, and closes its last step whichever way it ends. */
export async function withProgress<T>(progress: Progress, work: () => Promise<T>): Promise<T> {
  try {
    const result = await work();
    progress.end('done');
    return result;
  } catch (error) {
    progress.end('failed');
    throw error;
  }
}

function seconds(since: number): string {
  return `${((performance.now() - since) / 1000).toFixed(1)}s`;
}

function textOf(event: ProgressEvent): string {
  if (event.type !== 'waiting') return safeLine(event.message);
  const { object, cause } = event.diagnosis;
  return safeLine(`${object.kind} ${object.name}: ${cause}`);
}

function plainLines(): Progress {
  return {
    report(event) {
      if (event.type === 'warning') printWarning(event.message);
      else
        stream.write(
          `[${seconds(0).padStart(5)}] ${event.type === 'step' ? '' : '  '}${textOf(event)}\n`,
        );
    },
    end: () => undefined,
  };
}

function liveLines(): Progress {
  let step: { text: string; detail: string; since: number; timer: NodeJS.Timeout } | undefined;
  let frame = 0;
  const clear = () => {
    stream.cursorTo(0);
    stream.clearLine(0);
  };

  function draw() {
    if (!step) return;
    // A line that wraps could not be cleared.
    const room = Math.max((stream.columns || 80) - 3, 0);
    const text = step.text.slice(0, room);
    const detail = ` ${step.detail}`.slice(0, room - text.length);
    clear();
    stream.write(
      `${paint('cyan', FRAMES.charAt(frame++ % FRAMES.length), stream)} ${text}${paint('dim', detail, stream)}`,
    );
  }

  function end(outcome: 'done' | 'failed') {
    if (!step) return;
    clearInterval(step.timer);
    clear();
    const mark = outcome === 'done' ? paint('green', '✓', stream) : paint('red', '✗', stream);
    stream.write(`${mark} ${step.text} ${paint('dim', seconds(step.since), stream)}\n`);
    step = undefined;
  }

  return {
    end,
    report(event) {
      if (event.type === 'step') {
        end('done');
        const timer = setInterval(draw, FRAME_MS).unref();
        step = { text: textOf(event), detail: '', since: performance.now(), timer };
      } else if (event.type === 'warning') {
        clear();
        printWarning(event.message);
      } else if (step) {
        step.detail = textOf(event);
      }
      draw();
    },
  };
}
