/** Bounds on what tenants write. The CRDs state them, and the controller checks them again. */
export const FIELD_LIMITS = {
  /** Characters of a name, a channel or the like. */
  name: 253,
  /** Characters of a Subscription's `spec.version`. */
  version: 256,
  /** Entries of a list or a map. */
  items: 512,
  /** Maintenance windows of one upgrade policy. */
  windows: 16,
  /** Characters of `spec.config` as JSON, which a CRD has no way to state. */
  config: 128 * 1024,
} as const;

const NAMES = [
  'name',
  'source',
  'sourceNamespace',
  'channel',
  'startingCSV',
  'installPlanApproval',
] as const;

type LimitedSpec = Partial<Record<(typeof NAMES)[number] | 'version', string> & { config: object }>;
type Measure = readonly [field: string, size: number, limit: number, unit: string];

/**
 * Says which field of a Subscription is over its limit, without repeating it. One that was stored
 * under an older CRD, or under OLM v0's, has never been checked.
 */
export function exceededLimit({ spec }: { readonly spec: LimitedSpec }): string | undefined {
  const { name, version, items, config } = FIELD_LIMITS;
  const measures: Measure[] = [
    ...NAMES.map((field): Measure => [field, spec[field]?.length ?? 0, name, 'characters']),
    ['version', spec.version?.length ?? 0, version, 'characters'],
    ['config', JSON.stringify(spec.config ?? {}).length, config, 'characters as JSON'],
    ...Object.entries<object | undefined>({ ...spec.config }).map(([field, value]): Measure => [
      `config.${field}`,
      Object.keys(value ?? {}).length,
      items,
      'entries',
    ]),
  ];
  const [field, size, limit, unit] = measures.find(([, size, limit]) => size > limit) ?? [];
  return field && `spec.${field} has ${size} ${unit}, and the limit is ${limit}. Shorten it.`;
}
