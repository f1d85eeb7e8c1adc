import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Timings } from './timing.ts';

export interface Cost {
  readonly ms: number;
  /** Of the process and its threads, but not of programs that it starts. */
  readonly cpuMs: number;
  readonly peakMiB: number;
}

export interface ProcessOptions {
  readonly cwd?: string;
  readonly env?: Record<string, string>;
}

const REPORT_AT_EXIT = `data:text/javascript,${encodeURIComponent(`
  import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, '\\n' + JSON.stringify(process.resourceUsage())));
`)}`;

/** Runs Node with these arguments, from start to exit. Rejects if it fails. */
export async function measureNode(
  args: readonly string[],
  { cwd, env }: ProcessOptions = {},
): Promise<Cost> {
  const start = performance.now();
  // A child's peak RSS starts at its parent's size, so a small shell stands between the two.
  const command = ['-c', '"$@"; exit', 'sh', process.execPath, '--import', REPORT_AT_EXIT, ...args];
  const child = spawn('sh', command, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  });
  const [stderr, reports] = await Promise.all([
    text(child.stdio[2] as Readable),
    text(child.stdio[3] as Readable),
    once(child, 'close'),
  ]);
  const ms = performance.now() - start;
  if (child.exitCode !== 0) throw new Error(`${args.join(' ')} failed:\n${stderr}`);
  const usage = JSON.parse(reports.slice(reports.lastIndexOf('\n'))) as NodeJS.ResourceUsage;
  const cpuMs = (usage.userCPUTime + usage.systemCPUTime) / 1000;
  return { ms, cpuMs, peakMiB: usage.maxRSS / 1024 };
}

export function addCost(timings: Timings, row: string, size: string, cost: Partial<Cost>): void {
  const figures = { ms: cost.ms, 'CPU ms': cost.cpuMs, 'peak MiB': cost.peakMiB };
  for (const [unit, figure] of Object.entries(figures))
    if (figure !== undefined) timings.add(row, `${size}: ${unit}`, figure);
}
