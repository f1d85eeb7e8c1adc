import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '@olm-ts/api';
import { heldPaths, keepDroppedFields } from '../crd-safety/kept-fields.ts';
import { ANYTHING, prunedFields } from '../crd-safety/pruning.ts';
import { fieldPath } from '../crd-safety/schema-walk.ts';
import { createMisfitCheck } from '../crd-safety/violations.ts';

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
let served = 0;

/** The values of `sent` that `stored` lacks or has changed. */
function lostValues(sent, stored, path = '') {
  if (typeof sent !== 'object' || !sent || typeof stored !== 'object' || !stored)
    return isDeepStrictEqual(sent, stored) ? [] : [path];
  return Object.entries(sent).flatMap(([key, value]) =>
    lostValues(value, stored[key], isRecord(sent) ? fieldPath(path, key) : `${path}[${key}]`),
  );
}

/** Compares our judgement of schemas and objects with that of a real API server. */
export class ServerVerdicts {
  counts = { schemas: 0, keptSchemas: 0, keptPaths: 0, accepted: 0, caught: 0 };
  /** What the server rejects and we let pass. */
  missed = [];
  faults = [];

  constructor(client) {
    this.client = client;
  }

  async #post(path, body) {
    try {
      const query = path === CRDS ? {} : { dryRun: 'All', fieldValidation: 'Ignore' };
      return { stored: await this.client.request({ method: 'POST', path, query, body }) };
    } catch (error) {
      if ([400, 422].includes(error.status)) return { refusal: error.message };
      if (error.status !== 404) throw error;
      await sleep(20);
      return this.#post(path, body);
    }
  }

  /** Serves the schema as a kind of its own, and tries each object against it. */
  async #ask(openAPIV3Schema, resources) {
    const group = `g${served++}.example.test`;
    const name = `things.${group}`;
    const { refusal } = await this.#post(CRDS, {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name },
      spec: {
        group,
        scope: 'Cluster',
        names: { plural: 'things', kind: 'Thing' },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
      },
    });
    if (refusal) return { refusal };
    const answers = [];
    for (const resource of resources) {
      const sent = {
        ...resource,
        apiVersion: `${group}/v1`,
        kind: 'Thing',
        metadata: { name: 't' },
      };
      answers.push({ sent, ...(await this.#post(`/apis/${group}/v1/things`, sent)) });
    }
    await this.client.request({ method: 'DELETE', path: `${CRDS}/${name}` });
    return { answers };
  }

  async #judge(schema, answers) {
    const misfitsOf = createMisfitCheck(ANYTHING, schema);
    for (const { sent, stored, refusal } of answers) {
      const pruned = prunedFields(schema, sent).sort();
      const lost = stored && lostValues(sent, stored).sort();
      const fault = (what, found) => this.faults.push({ what, found, schema, sent });
      // A null in a list is replaced by the default, never pruned.
      if (
        lost &&
        !isDeepStrictEqual(
          pruned,
          lost.filter((path) => !/\[\d+\]$/.test(path)),
        )
      )
        fault('pruning differs', { pruned, lost });
      // The check is for objects that lose nothing, since a loss is refused in any case.
      if (pruned.length > 0) continue;
      const misfits = await misfitsOf(sent);
      if (stored && misfits.length > 0) fault('refused what the server accepts', misfits);
      else if (stored) this.counts.accepted += 1;
      else if (misfits.length > 0) this.counts.caught += 1;
      else this.missed.push(refusal);
    }
  }

  /** Gives the objects as the schema stores them, or undefined if the server refuses the schema. */
  async compare(schema, resources) {
    const { answers } = await this.#ask(schema, resources);
    if (!answers) return undefined;
    this.counts.schemas += 1;
    await this.#judge(schema, answers);
    return answers.flatMap(({ stored }) => stored ?? []);
  }

  /** Keeps all that `live` stores, and then only what the objects hold. */
  async compareUpgrade({ live, wanted, resources }) {
    const stored = await this.compare(live, resources);
    if (!stored) return;
    const held = new Set(stored.flatMap((resource) => heldPaths(live, wanted, resource)));
    const everything = new Set([...held, ...keepDroppedFields(live, wanted).kept]);
    for (const paths of everything.size > held.size ? [everything, held] : [held]) {
      const { schema, kept, unkeepable } = keepDroppedFields(live, wanted, paths);
      const fault = (what, found) => this.faults.push({ what, found, live, wanted, schema });
      const { answers, refusal } = await this.#ask(schema, stored);
      if (!answers) {
        if ((await this.#ask(wanted, [])).answers) fault('the kept schema is refused', refusal);
        return;
      }
      this.counts.keptSchemas += 1;
      this.counts.keptPaths += kept.length;
      await this.#judge(schema, answers);
      const lost = stored.flatMap((resource) => prunedFields(schema, resource));
      if (lost.length > 0 && unkeepable.length === 0) fault('the kept schema prunes', lost);
    }
  }
}
