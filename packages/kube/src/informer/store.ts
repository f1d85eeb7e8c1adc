import type { KubeObject, ObjectName } from '@olm-ts/api';

/** By name, functions that list the keys under which an object is found. They must be pure. */
export type Indexes<T> = Readonly<Record<string, (object: T) => readonly string[]>>;

/** Objects by namespace, name and index. It keeps no key or wrapper per object, to stay small. */
export class Store<T extends KubeObject> {
  readonly #namespaces = new Map<string, Map<string, T>>();
  readonly #indexes = new Map<
    string,
    { keysOf: Indexes<T>[string]; entries: Map<string, Set<T>> }
  >();
  #size = 0;

  constructor(indexes: Indexes<T> = {}) {
    for (const [name, keysOf] of Object.entries(indexes)) {
      this.#indexes.set(name, { keysOf, entries: new Map() });
    }
  }

  get size(): number {
    return this.#size;
  }

  get({ name, namespace = '' }: ObjectName): T | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  list(namespace?: string): T[] {
    if (namespace !== undefined) return [...(this.#namespaces.get(namespace)?.values() ?? [])];
    // `flatMap` is several times slower, and reconcilers list on every pass.
    const all: T[] = [];
    for (const objects of this.#namespaces.values())
      for (const object of objects.values()) all.push(object);
    return all;
  }

  byIndex(name: string, key: string): T[] {
    const index = this.#indexes.get(name);
    if (!index) throw new RangeError(`There is no index "${name}". Declare it in "indexes".`);
    return [...(index.entries.get(key) ?? [])];
  }

  /** If an index function throws, the store is left as it was. */
  set(object: T): void {
    const placements = [...this.#indexes.values()].map(({ keysOf, entries }) => ({
      keys: keysOf(object),
      entries,
    }));
    const { name, namespace = '' } = object.metadata;
    const objects = this.#namespaces.get(namespace) ?? new Map<string, T>();
    const previous = objects.get(name);
    if (previous) this.#unindex(previous);
    else this.#size++;
    this.#namespaces.set(namespace, objects.set(name, object));
    for (const { keys, entries } of placements) {
      for (const key of keys) entries.set(key, (entries.get(key) ?? new Set<T>()).add(object));
    }
  }

  delete({ name, namespace = '' }: ObjectName): void {
    const objects = this.#namespaces.get(namespace);
    const object = objects?.get(name);
    if (!objects || !object) return;
    this.#unindex(object);
    this.#size--;
    objects.delete(name);
    if (objects.size === 0) this.#namespaces.delete(namespace);
  }

  #unindex(object: T): void {
    for (const { keysOf, entries } of this.#indexes.values()) {
      for (const key of keysOf(object)) {
        const members = entries.get(key);
        if (members?.delete(object) && members.size === 0) entries.delete(key);
      }
    }
  }
}
