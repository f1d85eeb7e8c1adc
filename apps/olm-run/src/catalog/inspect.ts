import {
  describeProblem,
  graphToMermaid,
  renderCatalog,
  searchCatalog,
  upgradeGraph,
  validateCatalog,
} from '@olm-ts/catalog';
import { pullOptionsOf, type OutputFlags, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { formatGraph, formatSearchResults } from '../terminal/catalog.ts';
import { printDocument } from '../terminal/documents.ts';
import { printResult, printText } from '../terminal/output.ts';
import { safeLine } from '../terminal/text.ts';
import { withRendering, type RenderFlags } from './rendering.ts';
import { withCatalog } from './with-catalog.ts';

type Flags = OutputFlags & RegistryFlags;

export function render(sources: string[], flags: RenderFlags): Promise<void> {
  return withRendering(flags, async (options) => {
    for await (const each of renderCatalog(sources, options)) printDocument(each, flags.output);
  });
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
  return withCatalog(source, flags, async (catalog, signal, { cache }) => {
    printResult(flags, await searchCatalog(catalog, query, { signal, cache }), formatSearchResults);
  });
}

export function graph(source: string, name: string, flags: Flags & { channel?: string }) {
  return withCatalog(source, flags, (catalog) => {
    const found = upgradeGraph(catalog, name, flags.channel);
    if (flags.output === 'mermaid') printText(graphToMermaid(found));
    else printResult(flags, found, formatGraph);
  });
}
