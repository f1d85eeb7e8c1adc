import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { kinds, typeMeta } from '@olm-ts/api';
import { issueServingCertificate } from '@olm-ts/certificates';
import { copyOf } from '@olm-ts/copied-csv';
import { csv } from '@olm-ts/testing';
import { expect, onTestFinished } from 'vitest';

const base64 = (text) => Buffer.from(text).toString('base64');
const PATCH = base64(
  JSON.stringify([{ op: 'add', path: '/metadata/labels/stamped', value: 'yes' }]),
);

/** For the rest of the test, a webhook on loopback adds a label to each copy that is written. */
export async function stampCopies({ client }) {
  const { ca, certificate: cert, key } = await issueServingCertificate(['localhost']);
  const server = createServer({ cert, key }, async (incoming, reply) => {
    const { request, ...review } = await json(incoming);
    const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch: PATCH };
    reply.end(JSON.stringify({ ...review, response }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { group, plural } = kinds.ClusterServiceVersion;
  const operations = ['CREATE', 'UPDATE'];
  const webhook = {
    name: 'stamp.example.test',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url: `https://localhost:${server.address().port}`, caBundle: base64(ca) },
    objectSelector: { matchExpressions: [{ key: 'olm.copiedFrom', operator: 'Exists' }] },
    rules: [{ apiGroups: [group], apiVersions: ['*'], resources: [plural], operations }],
  };
  const type = kinds.MutatingWebhookConfiguration;
  const metadata = { name: 'stamp' };
  await client.create({ ...typeMeta(type), metadata, webhooks: [webhook] });
  onTestFinished(async () => {
    await client.delete(type, metadata);
    server.close().closeAllConnections();
  });

  const probe = copyOf(csv('probe', '1.0.0', { namespace: 'ops' }), 'default');
  const stampOf = async () =>
    (await client.create(probe, { dryRun: true })).metadata.labels.stamped;
  await expect.poll(stampOf).toBe('yes');
}
