import fc from 'fast-check';

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
const EMBEDDED = 'x-kubernetes-embedded-resource';
const INT_OR_STRING = 'x-kubernetes-int-or-string';
const RULES = 'x-kubernetes-validations';
const LIST_TYPE = 'x-kubernetes-list-type';
const LIST_KEYS = 'x-kubernetes-list-map-keys';

const NAMES = ['a', 'b', 'c', 'if', 'x-y'];
const CEL_NAMES = { if: '__if__', 'x-y': 'x__dash__y' };
const TEXTS = ['', 'a', 'ab', 'A-b', 'a,b,c', '😀', 'é😀x', '50%'];
const INTEGERS = [0, 1, 2, 3, 4, 6, -1, 2 ** 31];

/** Texts on both sides of each format's edge. */
// prettier-ignore
export const FORMATTED = {
  duration: ['0s', '0', '1h30m', '1.5h', '90m', '-1s', '3 days', '1w', '2 Hours', 'P1D', '5', '1y', '1h 1x'],
  'date-time': ['2024-02-29T10:00:00Z', '2024-02-29T12:00:00+02:00', '2020-01-01t00:00:00.5z', '2023-02-29T10:00:00Z', '2024-01-01T24:00:00Z', '2024-01-01T23:59:60Z', '2024-01-01T10:00:00', '2024-01-01'],
  date: ['2024-02-29', '2019-12-31', '2023-02-29', '2024-13-01', '2024-1-1'],
  byte: ['YQ==', 'YWI=', 'YWJj', 'YQ', 'a===', 'Y Q=', ''],
  ipv4: ['10.0.0.1', '010.0.0.1', '::ffff:1.2.3.4', '256.0.0.1', '1.2.3', '::1'],
  ipv6: ['::1', '2001:0db8::0001', '::ffff:1.2.3.4', '1.2.3.4', 'fe80::1%eth0', ':::'],
  cidr: ['10.0.0.0/8', '010.0.0.1/08', '::/128', '10.0.0.0/33', '10.0.0.0'],
  hostname: ['a', 'a.example', 'bücher.example', 'a_b', '-a', 'a.b1', 'a..b'],
  uuid: ['123e4567-e89b-12d3-a456-426614174000', '123E4567E89B12D3A456426614174000', '123e4567'],
  uuid4: ['123e4567-e89b-42d3-a456-426614174000', '123e4567-e89b-12d3-a456-426614174000'],
  uri: ['https://a.example/b?c', '/a b', 'a:b', '*', 'a/b', ''],
  email: ['a@b', 'A <a@b.example>', 'a', '@'],
  mac: ['01:23:45:67:89:ab', '0123.4567.89ab', '01:23'],
  hexcolor: ['#fff', 'A0B1C2', '#ffff'],
  'k8s-short-name': ['a-b', 'A', 'a-', 'a.b'],
  'k8s-long-name': ['a.b-c', 'a..b', 'a.-b'],
  unheard: ['a'],
};

// prettier-ignore
const RULES_BY_TYPE = {
  duration: ["self == duration('0s')", "self >= duration('90m')", 'self.getHours() < 100'],
  'date-time': ["self == timestamp('2024-02-29T10:00:00Z')", 'self.getHours() == 10'],
  date: ["self > timestamp('2020-01-01T00:00:00Z')", 'self.getFullYear() == 2024'],
  byte: ["self == b'a'", 'size(self) < 3'],
  string: ['size(self) <= 1', "self.matches('^[a-z]*$')", "self.lowerAscii() == self", "self.indexOf('x') < 3", "self.split(',', 2).all(p, size(p) < 2) == (size(self) < 2)", "self != '' && self == oldSelf", "self in ['a', 'ab']"],
  integer: ['self % 2 == 0', '6 / self > 1', 'self > oldSelf', 'self < 3 || self == 6'],
  number: ['self * 2.0 < 5.0', 'type(self) == double'],
  boolean: ['self'],
  either: ["type(self) == int ? self < 3 : self.endsWith('%')", "self != 'a'"],
  array: ['size(self) != 2', 'self[0] == self[0]', 'self.all(x, self.exists_one(y, x == y))', 'size(self + self) == size(self)'],
  map: ["'a' in self", 'self.all(key, size(key) == 1)', 'size(self) < 3'],
};

/** Makes structural schemas, later editions of them, and values that fit them or nearly do. */
function generator(draw) {
  const below = (limit) => draw(fc.nat, limit - 1);
  const oneIn = (odds) => below(odds) === 0;
  const pick = (choices) => choices[below(choices.length)];
  const some = (choices) => choices.filter(() => oneIn(2));
  const rarely = (odds, keywords) => (oneIn(odds) ? keywords : {});
  const rule = (texts) => rarely(3, { [RULES]: [{ rule: pick(texts) }] });
  const record = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));

  function scalar() {
    const format = pick(Object.keys(FORMATTED).slice(0, oneIn(2) ? 4 : undefined));
    const bound = (values) => ({
      ...rarely(3, { minimum: pick(values), exclusiveMinimum: oneIn(2) }),
      ...rarely(3, { maximum: pick(values) + 3, exclusiveMaximum: oneIn(2) }),
    });
    return pick([
      () => ({
        type: 'string',
        maxLength: pick([2, 10, 10]),
        ...rarely(
          4,
          pick([{ minLength: 2 }, { pattern: '(?i)^[[:alpha:]]' }, { enum: ['a', ''] }]),
        ),
        ...rarely(6, { not: { enum: ['ab'] } }),
        ...rule(RULES_BY_TYPE.string),
      }),
      () => ({
        type: 'string',
        format,
        maxLength: 64,
        ...(RULES_BY_TYPE[format] && rule(RULES_BY_TYPE[format])),
      }),
      () => ({
        type: 'integer',
        ...bound([0, 1]),
        ...rarely(3, pick([{ format: 'int32' }, { multipleOf: 2 }, { default: 2 }])),
        ...rarely(6, { oneOf: [{ minimum: 2 }, { multipleOf: 2 }] }),
        ...rule(RULES_BY_TYPE.integer),
      }),
      () => ({
        type: 'number',
        ...bound([0, 0.5, -0.5]),
        ...rarely(4, { multipleOf: pick([0.1, 1.5, 2]) }),
        ...rule(RULES_BY_TYPE.number),
      }),
      () => ({ type: 'boolean', ...rarely(3, { default: true }), ...rule(RULES_BY_TYPE.boolean) }),
      () => ({
        [INT_OR_STRING]: true,
        ...rarely(2, { anyOf: [{ type: 'integer' }, { type: 'string' }] }),
        ...rarely(3, { pattern: '%$' }),
        ...rule(RULES_BY_TYPE.either),
      }),
    ])();
  }

  function struct(depth) {
    const names = [...new Set([pick(NAMES), ...some(NAMES)])];
    const properties = record(names, () => schema(depth - 1));
    const [one, other] = [pick(names), pick(names)];
    const [first, second] = [one, other].map((name) => `self.${CEL_NAMES[name] ?? name}`);
    const choices = [
      { required: [one] },
      { required: [other], properties: { [one]: { not: {} } } },
    ];
    const isTyped = [one, other].every((name) => properties[name].type);
    return {
      type: 'object',
      properties,
      ...rarely(4, { required: [one] }),
      ...rarely(6, pick([{ maxProperties: 2 }, { minProperties: 2 }])),
      ...rarely(6, { [pick(['anyOf', 'oneOf', 'allOf'])]: choices }),
      ...rarely(
        4,
        pick([{ [PRESERVE]: true }, { [EMBEDDED]: true }, { additionalProperties: true }]),
      ),
      ...(isTyped && rule([`has(${first}) == has(${second})`, `[${first}].size() == 1`])),
    };
  }

  function list(depth) {
    const base = { type: 'array', maxItems: 3, ...rule(RULES_BY_TYPE.array) };
    if (oneIn(2)) return { ...base, items: schema(depth - 1), ...rarely(6, { [PRESERVE]: true }) };
    if (oneIn(2)) return { ...base, items: scalar(), [LIST_TYPE]: 'set' };
    const keys = { name: { type: 'string', maxLength: 9 }, port: { type: 'integer', default: 1 } };
    const properties = { ...keys, a: schema(depth - 1) };
    const items = { type: 'object', properties, required: ['name'] };
    return { ...base, items, [LIST_TYPE]: 'map', [LIST_KEYS]: ['name', 'port'] };
  }

  function schema(depth) {
    const map = () => ({
      type: 'object',
      maxProperties: 4,
      additionalProperties: schema(depth - 1),
      ...rule(RULES_BY_TYPE.map),
    });
    const open = () => ({ [PRESERVE]: true, ...rarely(2, { type: 'object' }) });
    const make = depth > 0 ? pick([scalar, struct, struct, list, map, open]) : scalar;
    return { ...make(depth), ...rarely(6, { nullable: true }) };
  }

  function anything(depth) {
    if (depth <= 0 || oneIn(3)) return pick([1, 1.5, 'a', true, null]);
    return oneIn(4) ? [anything(depth - 1)] : record(some(NAMES), () => anything(depth - 1));
  }

  function valueOf(of) {
    if (oneIn(of.nullable ? 4 : 60)) return null;
    if (oneIn(60)) return anything(2);
    if (of[INT_OR_STRING]) return pick([...INTEGERS, ...TEXTS]);
    if (of.type === 'string') return pick(FORMATTED[of.format] ?? TEXTS);
    if (of.type === 'integer') return pick(INTEGERS);
    if (of.type === 'number') return pick([...INTEGERS, 0.3, 0.7, 1.5, 0.25]);
    if (of.type === 'boolean') return !oneIn(4);
    if (of.type === 'array') return Array.from({ length: below(3) }, () => valueOf(of.items));
    if (!of.type) return anything(3);
    const { properties = {}, additionalProperties: others, required = [] } = of;
    const hasOthers = others || of[PRESERVE] || oneIn(20);
    const otherNames = hasOthers ? some(NAMES).filter((name) => !properties[name]) : [];
    return {
      ...record(otherNames, () => (typeof others === 'object' ? valueOf(others) : anything(2))),
      ...record([...required, ...some(Object.keys(properties))], (name) =>
        valueOf(properties[name]),
      ),
      ...(of[EMBEDDED] && !oneIn(10) && { apiVersion: 'v1', kind: 'K', metadata: { name: 'n' } }),
    };
  }

  /** The schema as a later version might have it. Rules on what has changed go, so that it compiles. */
  function revised(old) {
    const { [RULES]: rules, anyOf, oneOf, allOf, ...next } = structuredClone(old);
    const { properties, additionalProperties: others, items } = next;
    if (oneIn(20) || (!next.type && oneIn(2))) return schema(2);
    if (oneIn(2)) for (const keyword of [PRESERVE, EMBEDDED, 'nullable']) delete next[keyword];
    if (items) return { ...next, items: revised(items) };
    if (typeof others === 'object') {
      if (oneIn(2)) return { ...next, additionalProperties: revised(others) };
      return { type: 'object', maxProperties: 2, properties: { a: revised(others) } };
    }
    if (next.type !== 'object') return old;
    if (!properties) return oneIn(2) ? next : struct(2);
    const isKey = (name) => name === 'name' || name === 'port';
    const names = Object.keys(properties).filter((name) => isKey(name) || !oneIn(3));
    if (!properties.name && oneIn(6)) {
      const values = oneIn(4) || revised(pick(Object.values(properties)));
      return { type: 'object', additionalProperties: values };
    }
    return {
      ...next,
      properties: record(names, (name) =>
        isKey(name) ? properties[name] : revised(properties[name]),
      ),
      ...rarely(4, { [RULES]: [{ rule: 'self == oldSelf' }] }),
      required: next.required?.filter((name) => names.includes(name)),
    };
  }

  return { struct, revised, valueOf };
}

/** Upgrades of a CRD's `spec`, each with some values for the old schema. */
export function generatedUpgrades(seed, count) {
  return fc.sample(fc.noBias(fc.gen()), { seed, numRuns: count }).map((draw) => {
    const { struct, revised, valueOf } = generator(draw);
    const root = (spec) => JSON.parse(JSON.stringify({ type: 'object', properties: { spec } }));
    const live = struct(3);
    const specs = Array.from({ length: 24 }, () => valueOf(live));
    return {
      live: root(live),
      wanted: root(revised(live)),
      resources: specs.map((spec) => ({ spec })),
    };
  });
}
