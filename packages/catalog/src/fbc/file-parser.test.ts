import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDocument } from '../render/format-document.ts';
import { FileParser } from './file-parser.ts';

function parse(content: string, chunkBytes = Infinity) {
  const bytes = Buffer.from(content);
  const parser = new FileParser('file');
  const parsed = [];
  for (let at = 0; at < bytes.length; at += chunkBytes) {
    parsed.push(...parser.push(bytes.subarray(at, at + chunkBytes)));
  }
  return [...parsed, ...parser.end()];
}

const outline = (content: string, chunkBytes?: number) =>
  parse(content, chunkBytes).map((each) =>
    'problem' in each ? `!${each.problem.line}` : `${each.document.schema}@${each.place.line}`,
  );

const [A, B, C] = ['a', 'b', 'c'].map((schema) => JSON.stringify({ schema }));

test.each<[string, string, string[]]>([
  ['objects with nothing between them', `${A}${B}`, ['a@1', 'b@1']],
  ['a byte order mark and CRLF in JSON', `\uFEFF${A}\r\n${B}\r\n`, ['a@1', 'b@2']],
  ['the same in YAML', '\uFEFF---\r\nschema: a\r\n---\r\nschema: b\r\n', ['a@2', 'b@4']],
  ['indented YAML', '\n  schema: a\n  name: b\n', ['a@2']],
  ['comments and empty documents', '# note\n---\n---\nschema: a\n---', ['a@4']],
  ['a --- inside a description', 'schema: a\ntext: |\n  ---\n  more\n', ['a@1']],
  ['JSON objects as YAML documents', `${A}\n---\n${B}\n---\n${C}`, ['a@1', 'b@3', 'c@5']],
  ['YAML in flow style', '{schema: a}\n---\n{schema: b}', ['a@1', 'b@3']],
  ['an empty file', '', []],
  ['a trailing comma in the first object', `{"schema":"a",}\n${B}`, ['!1', 'b@2']],
  ['a missing comma', `${A}\n{\n"schema":"b"\n"name":"x"}\n${C}`, ['a@1', '!4', 'c@5']],
  ['a missing brace', `${A}\n{"schema":"b"\n${C}`, ['a@1', '!3', 'c@3']],
  ['a missing quote', `${A}\n{"schema":"b}\n${C}`, ['a@1', '!2', 'c@3']],
  ['stray text', `${A}\n${B}\n}\noops\n${C}`, ['a@1', 'b@2', '!3', 'c@5']],
  ['a file that was cut short', `${A}\n${B}\n{"schema":"c`, ['a@1', 'b@2', '!3']],
  ['broken YAML', 'schema: a\n---\nschema: b\n x: y\n---\nschema: c', ['a@1', '!4', 'c@6']],
  ['an object on several lines', `{\n"schema":"a"\n}\n${B}\n${C}`, ['a@1', 'b@4', 'c@5']],
  ['deep nesting', `{"schema":"a","x":${'['.repeat(100)}${']'.repeat(100)}}\n${B}`, ['!1', 'b@2']],
  ['a list', `[${A}]`, ['!1']],
])('reads %s', (_, content, want) => {
  expect(outline(content)).toEqual(want);
  expect(outline(content, 3)).toEqual(want);
});

test.each([
  ['schema: olm.channel\nname: 4.10', 'name must be a string, but reads as the number 4.1'],
  ['schema: olm.channel\nentries: [{skips: x}]', 'entries[0].skips must be a list'],
  ['schema: a\nname: b\nName: c', 'has both "name" and "Name"'],
  ['Read me.', 'list it in .indexignore'],
  ['name: a', 'has no "schema" field'],
  [`{"schema":"a","x":${'['.repeat(5000)}${']'.repeat(5000)}}`, 'nested more than 100 levels'],
  [`{"schema":"a","x":[${'1,'.repeat(600_000)}1]}`, 'more than 500000 values'],
])('names the cause, case %#', (content, cause) => {
  expect(parse(content)).toMatchObject([{ problem: { message: expect.stringContaining(cause) } }]);
});

test('refuses an object that is too large, and reads the next', () => {
  const content = `{"schema":"a","package":"big","x":"${'x'.repeat(2 ** 26)}"}\n${B}`;
  expect(parse(content, 2 ** 20)).toMatchObject([
    { problem: { package: 'big', message: expect.stringContaining('larger than 64 MiB') } },
    { document: { schema: 'b' } },
  ]);
});

test('matches keys in any letter case, and drops unknown and empty fields', () => {
  const content = 'Schema: olm.channel\nname: a\nx: 1\nentries: [{NAME: b, skiprange: c, skips: }]';
  expect(parse(content).map((each) => 'document' in each && each.document)).toEqual([
    { schema: 'olm.channel', name: 'a', package: '', entries: [{ name: 'b', skipRange: 'c' }] },
  ]);
});

const awkward = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.string({ unit: fc.constantFrom(...'{}[]"\\\n,:- ') }),
  fc.string({ unit: fc.constantFrom('x'.repeat(127), 'x', '"', '\\') }),
  fc.constantFrom(
    'no',
    'Y',
    '4.10',
    '0644',
    '1_000',
    '1e3',
    '0x1F',
    '2020-01-01',
    '~',
    '<<',
    '---',
  ),
);

test('reads back what it wrote, however the bytes are chunked', () => {
  const documents = fc.array(fc.record({ schema: fc.constant('a'), x: fc.array(awkward) }));
  const formats = fc.constantFrom('json' as const, 'yaml' as const);
  fc.assert(
    fc.property(documents, formats, fc.integer({ min: 1, max: 400 }), (written, format, size) => {
      const content = written.map((document) => formatDocument(document, format)).join('');
      expect(parse(content, size).map((each) => 'document' in each && each.document)).toEqual(
        written,
      );
    }),
    { seed: 1 },
  );
});

test('reads any text alike however it is chunked, and never throws', () => {
  const text = fc.string({
    unit: fc.constantFrom(A!, ...'{}[]"\\\n,: a', '---', '\n{', 'x'.repeat(200)),
  });
  fc.assert(
    fc.property(text, fc.integer({ min: 1, max: 9 }), (content, size) => {
      expect(outline(content, size)).toEqual(outline(content));
    }),
    { seed: 1, numRuns: 500 },
  );
});
