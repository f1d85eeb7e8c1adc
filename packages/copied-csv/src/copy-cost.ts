import { getOrCreate, keyOf, LABELS, type ClusterServiceVersion } from '@olm-ts/api';
import { copyOf, type CopyDetail } from './copy-of.ts';
import { servesAllNamespaces } from './operators-serving.ts';

/** How many copies there are and their JSON bytes, as they are and under each setting. */
export interface CopyCost {
  copies: number;
  bytes: Record<'now' | CopyDetail | 'disabled', number>;
}

/** What one operator's copies cost. */
export interface OperatorCopyCost extends CopyCost {
  readonly name: string;
  readonly namespace: string;
  /** Whether it serves all namespaces. Only then does disabling remove its copies. */
  readonly global: boolean;
}

/** What `measureCopies` found. */
export interface CopyCosts {
  /** The costliest first. */
  readonly operators: OperatorCopyCost[];
  readonly total: CopyCost;
}

export interface CostOptions {
  /** Copies are made from these. One whose original is gone is measured by what it holds itself. */
  readonly originals: readonly ClusterServiceVersion[];
  readonly protectedNamespaces: readonly string[];
}

const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
const noCost = (): CopyCost => ({
  copies: 0,
  bytes: { now: 0, Console: 0, Minimal: 0, disabled: 0 },
});

/**
 * Adds up what copies cost, holding one at a time. The figures for another level of detail are
 * estimates: they take the API server's own metadata to stay the size that it is.
 */
export async function measureCopies(
  copies: Iterable<ClusterServiceVersion> | AsyncIterable<ClusterServiceVersion>,
  { originals, protectedNamespaces }: CostOptions,
): Promise<CopyCosts> {
  const originalByKey = new Map(originals.map((csv) => [keyOf(csv.metadata), csv]));
  const operators = new Map<string, ReturnType<typeof modelOf>>();
  const total = noCost();

  for await (const copy of copies) {
    const { name, labels, namespace: target } = copy.metadata;
    const namespace = labels?.[LABELS.copiedFrom] ?? '';
    const key = keyOf({ name, namespace });
    const original = originalByKey.get(key) ?? copy;
    const model = getOrCreate(operators, key, () => modelOf(original, namespace));

    const now = jsonBytes(copy);
    const overhead = now - contentBytes(copy);
    const stays = !model.cost.global || protectedNamespaces.includes(target);
    for (const cost of [model.cost, total]) {
      cost.copies += 1;
      cost.bytes.now += now;
      cost.bytes.Console += overhead + model.sizes.Console;
      cost.bytes.Minimal += overhead + model.sizes.Minimal;
      cost.bytes.disabled += stays ? now : 0;
    }
  }
  const costs = [...operators.values()].map(({ cost }) => cost);
  return { operators: costs.sort((a, b) => b.bytes.now - a.bytes.now), total };
}

function modelOf(csv: ClusterServiceVersion, namespace: string) {
  const size = (detail: CopyDetail) => contentBytes(copyOf(csv, '', { detail }));
  const global = servesAllNamespaces(csv);
  const cost: OperatorCopyCost = { name: csv.metadata.name, namespace, global, ...noCost() };
  return { cost, sizes: { Console: size('Console'), Minimal: size('Minimal') } };
}

function contentBytes({ metadata, spec, status }: ClusterServiceVersion): number {
  return jsonBytes([metadata.labels, metadata.annotations, spec, status]);
}
