import {
  describeProblem,
  formatDocument,
  graphToMermaid,
  renderCatalog,
  searchCatalog,
  upgradeGraph,
  validateCatalog,
} from '@olm-ts/catalog';
import { pullOptionsOf, type OutputFlags, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { formatGraph, formatSearchResults } from '../terminal/catalog.ts';
import { printResult, printText, printWarning } from '../terminal/output.ts';
import { safeLine, safeText } from '../terminal/text.ts';
import { withCatalog } from './with-catalog.ts';

type Flags = OutputFlags & RegistryFlags;

interface RenderFlags extends RegistryFlags {
  output: 'json' | 'yaml';
  migrate?: boolean;
  migrateLevel?: string;
  alphaImageRefTemplate?: string;
}

/** What goes to a file or a pipe is data, and must arrive unchanged. */
function printDocument(document: object, format: 'json' | 'yaml'): void {
  const text = formatDocument(document, format);
  process.stdout.write(process.stdout.isTTY ? safeText(text) : text);
}

export async function render(sources: string[], flags: RenderFlags): Promise<void> {
  const documents = renderCatalog(sources, {
    ...pullOptionsOf(flags),
    migrate: flags.migrate ?? (flags.migrateLevel ?? 'none') !== 'none',
    imageTemplate: flags.alphaImageRefTemplate,
    onWarning: printWarning,
    signal: interruptSignal(),
  });
  for await (const document of documents) printDocument(document, flags.output);
}

export async function validate(source: string, flags: Flags): Promise<void> {
  const options = { ...pullOptionsOf(flags), signal: interruptSignal() };
  const problems = await validateCatalog(source, options);
  const passed = problems.length === 0;
  const message = problems.map((problem) => safeLine(describeProblem(problem))).join('\n');
  if (flags.output === 'json' || flags.output === 'yaml') {
    printDocument(passed ? { passed } : { passed, error: { message }, problems }, flags.output);
  } else if (!passed) process.stderr.write(`${message}\n`);
  if (!passed) process.exitCode = 1;
}

export function search(source: string, words: string[], flags: Flags): Promise<void> {
  const query = words.join(' ');
  return withCatalog(source, flags, async (catalog, signal) => {
    printResult(flags, await searchCatalog(catalog, query, { signal }), formatSearchResults);
  });
}

export function graph(source: string, name: string, flags: Flags & { channel?: string }) {
  return withCatalog(source, flags, (catalog) => {
    const found = upgradeGraph(catalog, name, flags.channel);
    if (flags.output === 'mermaid') printText(graphToMermaid(found));
    else printResult(flags, found, formatGraph);
  });
}
