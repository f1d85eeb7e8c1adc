import { gvkOf, isRecord, recordOf, textOf, type KubeObject, type Manifest } from '@olm-ts/api';
import { invalidInput } from '../errors.ts';
import { sortedJson } from '../files.ts';

export const describeObject = ({ kind, metadata }: KubeObject) => `${kind} ${metadata.name}`;

/** The manifests of a bundle in the making. Each step takes the ones that it accounts for. */
export class Inputs {
  /** What was left out or changed, for the author to read. */
  readonly notes: string[] = [];
  readonly #all: Manifest[];
  readonly #left: Set<KubeObject>;

  constructor(objects: readonly object[]) {
    const distinct = new Set(objects.map(sortedJson));
    this.#all = [...distinct].map((json) => toManifest(JSON.parse(json)));
    this.#left = new Set(this.#all);
  }

  /** The objects of a kind, whether taken or not. Other groups may use the kind's name too. */
  of<T extends KubeObject = Manifest>(type: { apiVersion: string; kind: string }): T[] {
    const { group, kind } = gvkOf(type);
    const found = this.#all.filter((each) => each.kind === kind && gvkOf(each).group === group);
    return found as KubeObject[] as T[];
  }

  take<T extends KubeObject>(objects: readonly T[]): readonly T[] {
    for (const object of objects) this.#left.delete(object);
    return objects;
  }

  get left(): Manifest[] {
    return this.#all.filter((object) => this.#left.has(object));
  }
}

function toManifest(value: unknown): Manifest {
  const fields = recordOf(value);
  if (!textOf(fields.kind) || !textOf(fields.apiVersion)) {
    const start = JSON.stringify(value).slice(0, 80);
    throw invalidInput(`A manifest has no kind or no apiVersion: ${start}. Give it both.`);
  }
  const metadata = isRecord(fields.metadata) ? fields.metadata : {};
  return { ...fields, metadata } as unknown as Manifest;
}
