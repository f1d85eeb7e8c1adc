export async function milliseconds(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/** Collects figures by row and column, and prints the median of each cell as a Markdown table. */
export class Timings {
  readonly #rows = new Map<string, Map<string, number[]>>();

  add(row: string, column: string, figure: number): void {
    const cells = this.#rows.get(row) ?? new Map<string, number[]>();
    this.#rows.set(row, cells.set(column, [...(cells.get(column) ?? []), figure]));
  }

  async time(row: string, column: string, work: () => unknown): Promise<void> {
    this.add(row, column, await milliseconds(work));
  }

  print(heading: string): void {
    const columns = [...new Set([...this.#rows.values()].flatMap((cells) => [...cells.keys()]))];
    const format = (figures: number[] | undefined) =>
      figures ? median(figures).toLocaleString('en', { maximumSignificantDigits: 3 }) : '';
    const lines = [
      [heading, ...columns],
      ['---', ...columns.map(() => '--:')],
      ...[...this.#rows].map(([row, cells]) => [
        row,
        ...columns.map((at) => format(cells.get(at))),
      ]),
    ];
    for (const cells of lines) console.log(`| ${cells.join(' | ')} |`);
    console.log();
  }
}
