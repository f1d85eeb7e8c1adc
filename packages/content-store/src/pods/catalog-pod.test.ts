import { expect, test } from 'vitest';
import { contentSource, IMAGE } from '../testing/sources.ts';
import { catalogPodOf, goMemoryLimit } from './catalog-pod.ts';
import { catalogServerOf, withIssuedSecrets } from './catalog-server.ts';

const RESTRICTED = { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } };

function podOf(pod = {}, namespace = {}, changes = {}) {
  const source = contentSource({ pod, ...changes });
  return catalogPodOf({
    source,
    image: IMAGE,
    namespace: { name: 'team', ...namespace },
    helperImage: 'r.test/olm:1',
  });
}

test.each([
  { name: 'by default', want: undefined },
  {
    name: 'in a restricted namespace',
    namespace: RESTRICTED,
    want: { runAsNonRoot: true, runAsUser: 1001 },
  },
  {
    name: 'when asked to',
    config: { securityContextConfig: 'restricted' },
    want: { runAsNonRoot: true, runAsUser: 1001 },
  },
  {
    name: 'when legacy is asked for',
    config: { securityContextConfig: 'legacy' },
    namespace: RESTRICTED,
    want: undefined,
  },
  {
    name: 'where the namespace assigns users',
    namespace: { ...RESTRICTED, annotations: { 'openshift.io/sa.scc.uid-range': '1000/10' } },
    want: { runAsNonRoot: true },
  },
])('pod security $name', ({ config, namespace, want }) => {
  const seccompProfile = { type: 'RuntimeDefault' };
  expect(podOf(config, namespace).spec.securityContext).toEqual(
    want && { ...want, seccompProfile },
  );
});

test('a named directory is served with our own image', () => {
  const { initContainers, containers } = podOf({}, {}, { directory: '/configs' }).spec;
  expect([...initContainers, ...containers].map(({ image }) => image)).toEqual([
    'r.test/olm:1',
    IMAGE,
    'r.test/olm:1',
  ]);
  expect(containers[0].args).toEqual(['serve-catalog', '/olm-content/configs']);
});

test('the priority class annotation wins over the field', () => {
  const annotations = { 'operatorframework.io/priorityclass': 'annotated' };
  expect(podOf({ priorityClassName: 'field' }, {}, { annotations }).spec.priorityClassName).toBe(
    'annotated',
  );
});

test.each([
  ['30Mi', '30MiB'],
  ['1.5Gi', '1610612736B'],
  ['50M', '50000000B'],
  ['1e6', '1000000B'],
  ['lots', 'off'],
])('memoryTarget %s is GOMEMLIMIT %s', (quantity, limit) => {
  expect(goMemoryLimit(quantity)).toBe(limit);
});

test("the account's secrets follow the source, but for the one that the cluster issued", () => {
  const { account } = catalogServerOf(contentSource({ pullSecrets: ['new'] }));
  const issued = { name: 'catalog-dockercfg-x' };
  const live = { ...account, imagePullSecrets: [{ name: 'old' }, issued] };
  expect(withIssuedSecrets(account, live).imagePullSecrets).toEqual([{ name: 'new' }, issued]);
});

test.each(['1st', 'a'.repeat(200)])(
  'the Service of %s has a legal name and selects its pod',
  (name) => {
    const { service } = catalogServerOf(contentSource({ name }));
    expect(service.metadata.name).toMatch(/^[a-z][-a-z\d]{0,62}$/);
    expect(podOf({}, {}, { name }).metadata.labels).toMatchObject(service.spec.selector);
  },
);

test('the Service has dashes for dots, and belongs to an owner of any kind and scope', () => {
  expect(catalogServerOf(contentSource({ name: 'my.catalog' })).service.metadata).toMatchObject({
    name: 'my-catalog',
    namespace: 'team',
    ownerReferences: [{ kind: 'Shelf', uid: 'source-uid' }],
  });
});

test.each([
  { namespace: 'team', from: undefined },
  { namespace: undefined, from: [{ podSelector: {} }] },
])('the pod of an owner in $namespace may be dialled from $from', ({ namespace, from }) => {
  const { owner } = contentSource();
  const source = contentSource({ owner: { ...owner, metadata: { ...owner.metadata, namespace } } });
  expect(catalogServerOf(source).policy.spec.ingress.map((rule) => rule.from)).toEqual([from]);
});
