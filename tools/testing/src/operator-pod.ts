import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { kinds, MANAGED, typeMeta } from '@olm-ts/api';
import { certificateIn } from '@olm-ts/installer';
import { onTestFinished } from 'vitest';

function answer(url, review, convert) {
  const { uid, desiredAPIVersion: apiVersion, objects, object } = review?.request ?? {};
  const reply = (response) => ({ ...review, request: undefined, response: { uid, ...response } });
  if (url.startsWith('/convert')) {
    const convertedObjects = objects.map((each) => ({ ...convert(each, apiVersion), apiVersion }));
    return reply({ convertedObjects, result: { status: 'Success' } });
  }
  if (url.startsWith('/validate')) {
    return reply({ allowed: !object.data?.bad, status: { message: 'refused by the operator' } });
  }
  const groupVersion = url.split('?')[0].replace('/apis/', '');
  const resources = [
    { name: 'gauges', singularName: '', kind: 'Gauge', namespaced: false, verbs: [] },
  ];
  return { apiVersion: 'v1', kind: 'APIResourceList', groupVersion, resources };
}

/**
 * Stands in on loopback for the pods of Deployment `name`, which a sandbox cannot run. The API
 * server reaches it through the Deployment's Service, and verifies its certificate as usual.
 */
export async function operatorPod(tenant, name, convert = (object) => object) {
  const server = createServer(async (request, response) => {
    const review = request.method === 'POST' ? await json(request) : undefined;
    // The aggregator falls back to a group's own discovery, which is the one served here.
    response.statusCode = /^\/(apis\/|convert|validate)/.test(request.url) ? 200 : 404;
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify(answer(request.url, review, convert)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  await tenant.create({
    ...typeMeta(kinds.Service),
    metadata: { name: `${name}-service`, labels: MANAGED },
    spec: { type: 'ExternalName', externalName: 'localhost' },
  });

  return {
    port: server.address().port,
    /** Serves the certificate in `secret`, by default the current one, to new connections only. */
    async mount(secret = undefined) {
      secret ??= await tenant.until(kinds.Secret, `${name}-service-cert`);
      const { certificate: cert, key } = certificateIn(secret);
      server.setSecureContext({ cert, key });
      server.closeIdleConnections();
      return secret;
    },
  };
}
