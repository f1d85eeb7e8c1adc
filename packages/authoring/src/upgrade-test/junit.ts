import type { TestReport } from './test-bundle.ts';

/** XML has no way to write most control characters. */
function escape(text: string): string {
  return text
    .replace(/[^\P{Cc}\t\n]|[\ufffe\uffff]/gu, '?')
    .replace(/[<>&"\n]/g, (each) => `&#${each.charCodeAt(0)};`);
}

/** A report as JUnit XML, which CI systems show. */
export function formatJUnit({ bundle, cases }: TestReport): string {
  const failed = cases.filter(({ failures }) => failures.length > 0);
  const testCases = cases.flatMap(({ name, failures, notes, seconds }) => [
    `    <testcase classname="${escape(bundle)}" name="${escape(name)}" time="${seconds.toFixed(3)}">`,
    ...failures
      .slice(0, 1)
      .map(
        (first) =>
          `      <failure message="${escape(first)}">${escape(failures.join('\n'))}</failure>`,
      ),
    ...(notes.length > 0 ? [`      <system-out>${escape(notes.join('\n'))}</system-out>`] : []),
    '    </testcase>',
  ]);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites>',
    `  <testsuite name="${escape(bundle)}" tests="${cases.length}" failures="${failed.length}">`,
    ...testCases,
    '  </testsuite>',
    '</testsuites>',
  ].join('\n');
}
