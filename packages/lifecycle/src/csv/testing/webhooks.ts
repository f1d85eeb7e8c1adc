import { kinds, resourceType } from '@olm-ts/api';
import { crd, csv } from '@olm-ts/testing';
import { expect } from 'vitest';
import { operatorPod } from '@olm-ts/testing/operator-pod';
import { tenant } from './tenant.ts';

const CRD = kinds.CustomResourceDefinition;
const webhook = { deploymentName: 'app', sideEffects: 'None', admissionReviewVersions: ['v1'] };
export const validator = (containerPort = 443) => ({
  ...webhook,
  type: 'ValidatingAdmissionWebhook',
  generateName: 'check.example.test',
  containerPort,
  webhookPath: '/validate',
  objectSelector: { matchLabels: { checked: 'true' } },
  rules: [
    { operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] },
  ],
});

/** A running operator that converts Widgets, one of which exists. */
export async function converter(cluster) {
  const ns = await tenant(cluster, { global: true });
  const group = `${ns.namespace}.test`;
  const widgets = await cluster.client.create(crd(group, { versions: ['v1', 'v2'] }));
  // Its copies reach every namespace, so its CSVs have names that no other test uses.
  const [v1, v2] = [`${ns.namespace}.v1.0.0`, `${ns.namespace}.v2.0.0`];
  const version = (number, { name = 'app', port, ...options }) => {
    const conversion = {
      ...webhook,
      type: 'ConversionWebhook',
      generateName: 'convert.example.test',
      deploymentName: name,
      containerPort: port,
      webhookPath: '/convert',
      conversionCRDs: [widgets.metadata.name],
    };
    const installModes = [{ type: 'AllNamespaces', supported: true }];
    const webhookdefinitions = [conversion, { ...validator(port), deploymentName: name }];
    const built = csv(name, number, {
      owns: [widgets],
      installModes,
      webhookdefinitions,
      ...options,
    });
    return { ...built, metadata: { ...built.metadata, name: `${ns.namespace}.v${number}` } };
  };
  const pod = await operatorPod(ns, 'app');
  const installed = await ns.install(version('1.0.0', { port: pod.port }));
  const secret = await pod.mount();
  await ns.create({ apiVersion: `${group}/v2`, kind: 'Widget', metadata: { name: 'one' } });

  const read = () => ns.get(resourceType(`${group}/v1`, 'Widget', 'Namespaced'), 'one');
  const conversion = async () => (await cluster.client.get(CRD, widgets.metadata)).spec.conversion;
  async function whileReading(work) {
    let working = true;
    const reading = async () => {
      while (working) expect((await read()).apiVersion).toBe(`${group}/v1`);
    };
    await Promise.all([reading(), work().finally(() => (working = false))]);
  }
  return { ns, v1, v2, pod, installed, secret, version, read, conversion, whileReading };
}
