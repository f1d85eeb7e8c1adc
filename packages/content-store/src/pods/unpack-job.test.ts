import { expect, test } from 'vitest';
import { contentSource } from '../testing/sources.ts';
import { unpackEndOf, unpackingOf, unpackStartFor } from './unpack-job.ts';

const jobOf = (changes = {}) =>
  unpackingOf({
    source: contentSource(),
    image: 'r.test/bundle:1',
    output: { name: 'chunks', namespace: 'team' },
    namespace: { name: 'team' },
    helperImage: 'r.test/olm:1',
    timeoutMs: 1500,
    ...changes,
  }).job;

test('a Job has another name only when its pod would differ', () => {
  const { name } = jobOf().metadata;
  expect(jobOf({ timeoutMs: 0 }).metadata.name).toBe(name);
  expect(jobOf({ source: contentSource({ pullSecrets: ['login'] }) }).metadata.name).not.toBe(name);
});

test("a Job has its source's pull secrets and tolerations, beside the usual ones", () => {
  const source = contentSource({ pullSecrets: ['a', 'b'], pod: { tolerations: [{ key: 'own' }] } });
  const { spec } = jobOf({ source, helperPullSecrets: ['b', 'c'] }).spec.template;
  expect(spec.imagePullSecrets.map(({ name }) => name)).toEqual(['a', 'b', 'c']);
  expect(spec.tolerations.map(({ key }) => key)).toEqual(
    expect.arrayContaining(['own', 'kubernetes.io/arch', 'node-role.kubernetes.io/master']),
  );
});

test("the bundle's own image never gets a token", () => {
  const { initContainers, containers, automountServiceAccountToken } = jobOf().spec.template.spec;
  const withToken = [...initContainers, ...containers].filter(({ volumeMounts }) =>
    volumeMounts.some(({ name }) => name === 'token'),
  );
  expect([automountServiceAccountToken, ...withToken.map(({ image }) => image)]).toEqual([
    false,
    'r.test/olm:1',
  ]);
});

test.each([
  [1500, 2],
  [0, undefined],
])('a timeout of %s ms gives a deadline of %s', (timeoutMs, seconds) => {
  expect(jobOf({ timeoutMs }).spec.activeDeadlineSeconds).toBe(seconds);
});

const job = (type = undefined) => ({
  metadata: {},
  status: {
    conditions: type ? [{ type, status: 'True', reason: 'DeadlineExceeded', message: 'slow' }] : [],
  },
});
const exited = (name, exitCode) => ({
  status: { containerStatuses: [{ name, state: { terminated: { exitCode } } }] },
});

test.each([
  { name: 'runs', job: job(), pods: [exited('util', 0), exited('injected', 1)], want: undefined },
  { name: 'failed', job: job('Failed'), want: 'its Job failed (DeadlineExceeded: slow)' },
  {
    name: 'is kept alive by a sidecar',
    job: job(),
    pods: [exited('extract', 1)],
    want: 'container extract of its Job failed',
  },
  { name: 'is complete', job: job('Complete'), want: 'its Job finished but stored nothing' },
  { name: 'is gone', job: undefined, want: 'its Job was deleted' },
])('the end of a Job that $name', ({ job, pods = [], want }) => {
  expect(unpackEndOf(job, pods)).toBe(want);
});

test.each([
  { name: 'no Job', found: undefined, want: 'create' },
  { name: 'our running Job', found: job(), want: 'adopt' },
  { name: 'our finished Job', found: job('Complete'), want: 'replace' },
  { name: "a stranger's Job", found: job(), isOurs: false, want: 'replace' },
])('on finding $name: $want', ({ found, isOurs = true, want }) => {
  expect(unpackStartFor(found, isOurs)).toBe(want);
});
