import { getOrCreate, isRecord, type Property } from '@olm-ts/api';
import { countValues } from '@olm-ts/bundle/yaml';
import type { ChannelEntry } from '../fbc/documents.ts';
import { VALUE_BYTES, type Budget } from '../limits.ts';

/** A place in a list, with room for the list to grow. */
const SLOT_BYTES = 16;

function isFlatCopy(a: unknown, b: unknown): boolean {
  if (!isRecord(a) || !isRecord(b)) return false;
  for (const key in a) if (a[key] !== b[key]) return false;
  for (const key in b) if (a[key] !== b[key]) return false;
  return true;
}

/** Keeps one copy of each name and property. Most bundles repeat their predecessor's. */
export class Interner {
  readonly #texts = new Map<string, string>();
  readonly #properties = new Map<string, Map<string, Property>>();
  readonly #budget: Budget;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  text(text: string): string {
    const known = this.#texts.get(text);
    if (known !== undefined) return known;
    this.#texts.set(text, this.unique(text));
    return text;
  }

  /** Counts a text that is unlikely to come again, and spares it the lookup. */
  unique(text: string): string {
    this.#budget.spend('indexCharacters', text.length);
    this.#budget.keep(VALUE_BYTES);
    return text;
  }

  entry({ name, replaces, skips, skipRange }: ChannelEntry): ChannelEntry {
    this.#budget.spend('entries');
    if (skips) this.#takeSlots(skips.length);
    return {
      name: this.text(name),
      replaces: replaces ? this.text(replaces) : undefined,
      skips: skips?.length ? skips.map((skip) => this.text(skip)) : undefined,
      skipRange: skipRange ? this.text(skipRange) : undefined,
    };
  }

  /** Most are the same as in `predecessor`, and in the same order, which spares them their lookup. */
  properties(
    given: readonly Property[],
    predecessor: readonly Property[] = [],
    decode: (property: Property) => unknown,
  ): Property[] {
    this.#takeSlots(given.length);
    return given.map((property, index) => {
      const { type, value } = property;
      const candidate = predecessor[index];
      if (candidate?.type === type && isFlatCopy(value, candidate.value)) return candidate;
      return this.#shared(type, JSON.stringify(value ?? null), () => decode(property));
    });
  }

  /** `decode` gives the value. It runs only for a property that was not seen before. */
  property(type: string, json: string, decode: () => unknown): Property {
    this.#takeSlots(1);
    return this.#shared(type, json, decode);
  }

  #takeSlots(count: number): void {
    this.#budget.spend('items', count);
    this.#budget.keep(SLOT_BYTES * count);
  }

  #shared(type: string, json: string, decode: () => unknown): Property {
    const known = getOrCreate(this.#properties, type, () => new Map<string, Property>());
    return getOrCreate(known, json, () => {
      this.#budget.spend('indexCharacters', json.length);
      const values = countValues(json);
      this.#budget.spend('items', values);
      this.#budget.keep(VALUE_BYTES * (values + 2));
      return { type: this.text(type), value: decode() };
    });
  }
}
