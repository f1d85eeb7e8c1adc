import { fileURLToPath } from 'node:url';
import { freshDirectory } from './inputs.ts';
import { addCost, measureNode, type ProcessOptions } from './measure-process.ts';
import type { Timings } from './timing.ts';

const OLM_RUN = fileURLToPath(new URL('../../apps/olm-run/bin/olm-run.js', import.meta.url));
/** What has taken this long is not repeated. */
const REPEAT_WITHIN_MS = 3000;

export interface BenchOptions {
  /** Names the columns. */
  readonly size: string;
  readonly scale: number;
  readonly runs: number;
  readonly only?: readonly string[] | undefined;
}

/**
 * Times the built CLI on inputs of one size. A row is the start of a command line, and after a comma
 * a remark.
 */
export class CommandBench {
  readonly scale: number;
  readonly #timings: Timings;
  readonly #options: BenchOptions;

  constructor(timings: Timings, options: BenchOptions) {
    this.scale = options.scale;
    this.#timings = timings;
    this.#options = options;
  }

  /** Whether any of these rows was asked for, by its first words. */
  wants(...rows: string[]): boolean {
    const { only } = this.#options;
    const isNamed = (row: string, words: string) =>
      `${row.replace(',', ' ')} `.startsWith(`${words} `);
    return !only || rows.some((row) => only.some((words) => isNamed(row, words)));
  }

  async repeat(work: (run: number) => Promise<void>): Promise<void> {
    const end = performance.now() + REPEAT_WITHIN_MS;
    for (let run = 0; run < this.#options.runs && performance.now() < end; run++) await work(run);
  }

  /** Runs a command that later ones build on, and times it if it was asked for. */
  async step(row: string, args: readonly string[], options?: ProcessOptions): Promise<void> {
    const [words = ''] = row.split(',');
    const cost = await measureNode([OLM_RUN, ...words.split(' '), ...args], options);
    if (!this.wants(row)) return;
    addCost(this.#timings, `\`${words}\`${row.slice(words.length)}`, this.#options.size, cost);
    console.error(`${this.#options.size}: ${row}: ${Math.round(cost.ms)} ms`);
  }

  /** Repeats a command that can run again. Each run has a new, empty working directory. */
  async time(row: string, ...args: string[]): Promise<void> {
    if (this.wants(row)) await this.repeat(() => this.step(row, args, { cwd: freshDirectory() }));
  }

  /** Repeats a command that keeps a cache: with an empty one, and then with what it left. */
  async timeCached(row: string, ...args: string[]): Promise<void> {
    if (!this.wants(row)) return;
    await this.repeat(async () => {
      const options = { env: { XDG_CACHE_HOME: freshDirectory() } };
      await this.step(row, args, options);
      await this.step(`${row}, cached`, args, options);
    });
  }
}
