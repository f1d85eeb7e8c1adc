import { printWarning } from './output.ts';

const WIDTH = 30;
const stream = process.stderr;

/** A bar on standard error: live on a terminal, and elsewhere a line for each tenth of a long job. */
export function createProgressBar(what: string) {
  const isLive = stream.isTTY && !process.env.CI && process.env.TERM !== 'dumb';
  let tenths = 0;
  const clear = () => void (isLive && stream.cursorTo(0) && stream.clearLine(0));
  return {
    clear,
    warn: (message: string) => {
      clear();
      printWarning(message);
    },
    update: ({ done, total }: { done: number; total: number }) => {
      const filled = Math.round((WIDTH * done) / total);
      const line = `[${'#'.repeat(filled).padEnd(WIDTH, '-')}] ${done}/${total} ${what}`;
      const before = tenths;
      tenths = Math.floor((10 * done) / total);
      clear();
      if (isLive && done < total) stream.write(line.slice(0, (stream.columns || 80) - 1));
      else if (!isLive && total >= 10 && tenths > before) stream.write(`${line}\n`);
    },
  };
}
