import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { kinds, typeMeta } from '@olm-ts/api';
import { createAuthority } from '@olm-ts/certificates';
import { expect, onTestFinished, vi } from 'vitest';

const AMOUNTS = { cpu: '250m', memory: '512Mi' };
const PATCH = [
  ['containers/0/resources', { requests: AMOUNTS, limits: AMOUNTS }],
  ['tolerations', [{ key: 'added', operator: 'Exists' }]],
  ['containers/-', { name: 'injected', image: 'example.test/sidecar:1' }],
].map(([path, value]) => ({ op: 'add', path: `/spec/template/spec/${path}`, value }));

/** Until the test ends, a real webhook raises each new Job's resources and injects a container. */
export function rewriteJobs(client) {
  const rule = { apiGroups: ['batch'], resources: ['jobs'] };
  return mutate(
    client,
    rule,
    () => PATCH,
    (isOn) => admitsContainers(client, isOn ? 2 : 1),
  );
}

/** Runs a mutating webhook until the test ends. `until` waits for it to be in force, or not. */
export async function mutate(client, rule, patchFor, until) {
  const authority = await createAuthority();
  const { key, certificate } = await authority.issue({
    usage: 'server',
    commonName: 'webhook',
    dnsNames: [],
    ipAddresses: ['127.0.0.1'],
  });
  const server = createServer({ key, cert: certificate }, async (incoming, reply) => {
    const { apiVersion, kind, request } = await json(incoming);
    const response = {
      uid: request.uid,
      allowed: true,
      patchType: 'JSONPatch',
      patch: btoa(JSON.stringify(patchFor(request.object))),
    };
    reply.end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { metadata } = await client.create({
    ...typeMeta(kinds.MutatingWebhookConfiguration),
    metadata: { name: 'rewrite' },
    webhooks: [
      {
        name: 'rewrite.example.test',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: {
          url: `https://127.0.0.1:${server.address().port}`,
          caBundle: btoa(authority.certificate),
        },
        rules: [
          {
            operations: ['CREATE'],
            apiVersions: ['v1'],
            ...rule,
          },
        ],
      },
    ],
  });
  onTestFinished(async () => {
    await client.delete(kinds.MutatingWebhookConfiguration, metadata);
    // The API server calls a webhook for a moment after it is deleted.
    await until(false);
    server.close();
  });
  await until(true);
}

function admitsContainers(client, count) {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } };
  const job = {
    ...typeMeta(kinds.Job),
    metadata: { name: 'probe', namespace: 'default' },
    spec: { template },
  };
  const admitted = async () => (await client.create(job, { dryRun: true })).spec.template.spec;
  return vi.waitFor(async () => expect((await admitted()).containers).toHaveLength(count), 60_000);
}
