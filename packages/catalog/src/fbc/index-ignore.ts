import { posix } from 'node:path';
import { compareText } from '@olm-ts/api';
import ignore from 'ignore';
import type { CatalogMeter, LoadOptions } from '../catalog.ts';
import { Budget } from '../limits.ts';
import { createPacer } from '../pacer.ts';
import type { CatalogFile } from './read-documents.ts';

const IGNORE_FILE = '.indexignore';

interface Rule {
  readonly isException: boolean;
  matches(path: string): boolean;
}

/** What the `.indexignore` files of a catalog say. */
export class IgnoreRules {
  readonly #byDirectory = new Map<string, Rule[]>();
  readonly #budget: Budget;

  constructor(meter?: CatalogMeter) {
    this.#budget = new Budget(meter);
  }

  /** Takes in a file if it is an `.indexignore`, and says whether it was. */
  async take(file: CatalogFile): Promise<boolean> {
    if (posix.basename(file.path) !== IGNORE_FILE) return false;
    const rules = await readRules(file, this.#budget);
    this.#byDirectory.set(file.path.slice(0, -IGNORE_FILE.length), rules);
    return true;
  }

  readonly isIgnored = (path: string): boolean => isIgnored(path, this.#byDirectory);
}

/** The files to read, in order of path: all but those that an `.indexignore` names. */
export async function selectFiles(
  files: readonly CatalogFile[],
  options: LoadOptions = {},
): Promise<CatalogFile[]> {
  const rules = new IgnoreRules(options.meter);
  const candidates: CatalogFile[] = [];
  for (const file of files) if (!(await rules.take(file))) candidates.push(file);
  const pace = createPacer(options);
  const selected: CatalogFile[] = [];
  for (const file of candidates) {
    if (!rules.isIgnored(file.path)) selected.push(file);
    await pace();
  }
  return selected.sort((a, b) => compareText(a.path, b.path));
}

// Each pattern gets a matcher of its own: unlike in git, `!` reaches into an ignored directory.
async function readRules(file: CatalogFile, budget: Budget): Promise<Rule[]> {
  const chunks = [];
  for await (const chunk of file.chunks()) {
    budget.spend('ignoreBytes', chunk.length);
    chunks.push(chunk);
  }
  const lines = Buffer.concat(chunks)
    .toString()
    .split('\n')
    .map((line) => line.trim());
  return lines
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => {
      budget.spend('ignorePatterns');
      const isException = line.startsWith('!');
      const matcher = ignore({ ignorecase: false, allowRelativePaths: true });
      matcher.add(line.slice(Number(isException)));
      return { isException, matches: (path) => matcher.ignores(path) };
    });
}

function isIgnored(path: string, rulesByDirectory: ReadonlyMap<string, Rule[]>): boolean {
  let ignored = false;
  let directory = '';
  for (const part of path.split('/')) {
    const relative = path.slice(directory.length);
    const rule = rulesByDirectory.get(directory)?.findLast((each) => each.matches(relative));
    if (rule) ignored = !rule.isException;
    directory += `${part}/`;
  }
  return ignored;
}
