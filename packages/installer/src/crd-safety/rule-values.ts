import {
  celEnv,
  celFunc,
  celList,
  celMap,
  celMethod,
  isCelError,
  parse,
  plan,
  type CelFunc,
  type CelInput,
  type CelValue,
} from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import { isRecord } from '@olm-ts/api';
import { asGoDuration } from './formats.ts';
import { fieldSchema, spellings, type Schema } from './schema-walk.ts';

const standard = celEnv();
const CONVERSIONS = {
  duration: plan(standard, parse('duration(text)')),
  timestamp: plan(standard, parse('timestamp(text)')),
};

function converted(type: 'duration' | 'timestamp', text: string): CelInput {
  const value = CONVERSIONS[type]({ text });
  if (isCelError(value)) throw value;
  return value;
}

function stringValue(text: string, { type, format }: Schema): CelInput {
  switch (type === 'string' && format) {
    case 'duration':
      return converted('duration', asGoDuration(text) ?? text);
    case 'date':
      return converted('timestamp', `${text}T00:00:00Z`);
    case 'date-time':
      return converted('timestamp', text);
    case 'byte':
      return Buffer.from(text, 'base64');
    default:
      return text;
  }
}

function numberValue(value: number, { type }: Schema): CelInput {
  if (type === 'number' || !Number.isInteger(value)) return value;
  if (!Number.isSafeInteger(value)) throw new RangeError(`${value} was rounded when it was read`);
  return BigInt(value);
}

/**
 * Values that Kubernetes compares, joins or searches in a way of its own: lists whose order does
 * not count, objects with nulls, and whatever holds one of those.
 */
const peculiar = new WeakSet<object>();
const isPeculiar = (value: unknown) => typeof value === 'object' && !!value && peculiar.has(value);

function marked<T extends object>(value: T, isMarked: boolean): T {
  if (isMarked) peculiar.add(value);
  return value;
}

/** A value as Kubernetes gives it to a rule. Throws if it cannot be given exactly. */
export function ruleValue(value: unknown, schema: Schema = {}): CelInput {
  if (typeof value === 'number') return numberValue(value, schema);
  if (typeof value === 'string') return stringValue(value, schema);
  if (Array.isArray(value)) {
    const items = value.map((item) => ruleValue(item, schema.items as Schema));
    const isOrdered = (schema['x-kubernetes-list-type'] ?? 'atomic') === 'atomic';
    return marked(celList(items), !isOrdered || items.some(isPeculiar));
  }
  if (!isRecord(value)) return value as CelInput;
  const isMap = isRecord(schema.additionalProperties);
  const fields = new Map<string, CelInput>();
  const hasNull = Object.values(value).includes(null);
  if (isMap && hasNull) throw new RangeError('the library takes a null in a map for no entry');
  for (const [name, field] of Object.entries(value)) {
    // To a rule, a property that is null is absent.
    if (field === null) continue;
    const given = ruleValue(field, fieldSchema(schema, name));
    for (const key of isMap ? [name] : spellings(name)) fields.set(key, given);
  }
  return marked(celMap(fields), hasNull || [...fields.values()].some(isPeculiar));
}

/** A function that works as before, but first shows its target and arguments to `watch`. */
function watched(func: CelFunc, watch: (operands: CelValue[]) => void): CelFunc {
  function call(this: CelValue | undefined, ...args: CelValue[]) {
    watch(this === undefined ? args : [this, ...args]);
    const result = func.call(0, this, args);
    if (result === undefined || isCelError(result)) throw result ?? new TypeError(func.name);
    return result;
  }
  const { name, target, result } = func;
  return target
    ? celMethod(name, target, func.arguments, result, call)
    : celFunc(name, func.arguments, result, call);
}

/** The library counts in UTF-16 units, and reads an offset or a limit in another way. */
function differsOnText({ name }: CelFunc, operands: CelValue[]): boolean {
  const [text] = operands;
  const hasLimit =
    name !== 'substring' && operands.length > 2 && typeof operands.at(-1) === 'bigint';
  const isEmptyReplace = name === 'replace' && operands[1] === '';
  const isWide = typeof text === 'string' && /[\u{10000}-\u{10ffff}]/u.test(text);
  return name === 'format' || hasLimit || isEmptyReplace || isWide;
}

/** The library's operators and string functions, calling `onDoubt` where Kubernetes' may differ. */
export function ruleFunctions(onDoubt: () => void): CelFunc[] {
  const operators = ['_==_', '_!=_', '_+_', '@in'].flatMap((name) => [
    ...(standard.funcs.find(name) ?? []),
  ]);
  return [
    ...operators.map((func) =>
      watched(func, (operands) => {
        if ((func.name === '@in' ? operands.slice(0, 1) : operands).some(isPeculiar)) onDoubt();
      }),
    ),
    ...strings.map((func) =>
      watched(func, (operands) => {
        if (differsOnText(func, operands)) onDoubt();
      }),
    ),
  ];
}
