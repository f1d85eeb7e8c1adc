import { expect, test } from 'vitest';
import { loosened } from './loosening.ts';

const rules = (...list) => ({ 'x-kubernetes-validations': list.map((rule) => ({ rule })) });
const keyed = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] };

// prettier-ignore
test.each([
  { live: { enum: ['a', 'b'] }, wanted: { enum: ['b', 'c'] }, want: { enum: ['b', 'c', 'a'] } },
  { live: {}, wanted: { enum: ['a'], pattern: '^a', maxLength: 1, default: 'a' }, want: { default: 'a' } },
  { live: { minimum: 0, maximum: 9 }, wanted: { minimum: 1, maximum: 99 }, want: { minimum: 0, maximum: 99 } },
  { live: { pattern: '^a', maximum: 1, enum: [1] }, wanted: { pattern: '^a' }, want: { pattern: '^a' } },
  { live: { required: ['a'] }, wanted: { required: ['a', 'b'] }, want: { required: ['a'] } },
  { live: rules('a'), wanted: rules('a', 'b'), want: rules('a') },
  { live: { properties: { a: {} } }, wanted: { properties: { a: { minimum: 1 }, b: { minimum: 1 } } }, want: { properties: { a: {}, b: { minimum: 1 } } } },
  { live: { items: {} }, wanted: { ...keyed, items: { required: ['name', 'port'] } }, want: { ...keyed, items: { required: ['name'] } } },
  { live: { items: rules('a') }, wanted: { maxItems: 9, items: rules('a') }, want: { maxItems: 9, items: rules('a') } },
  { live: { type: 'string' }, wanted: { type: 'integer', minimum: 1 }, want: { type: 'integer', minimum: 1 } },
])('$wanted over $live', ({ live, wanted, want }) => {
  expect(loosened(live, wanted)).toStrictEqual(want);
});
