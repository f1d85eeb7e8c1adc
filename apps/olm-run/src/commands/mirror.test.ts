import { existsSync } from 'node:fs';
import { bundle, writeFiles } from '@olm-ts/testing/bundles';
import { pushCatalog } from '@olm-ts/testing/images';
import { startRegistry } from '@olm-ts/testing/registry';
import { afterAll, expect, test } from 'vitest';
import { olmRun } from '../testing/olm-run.ts';

const [near, far] = await Promise.all([startRegistry(), startRegistry()]);
afterAll(() => Promise.all([near.stop(), far.stop()]));

test('settings are written only once the mirror is complete', async () => {
  const app = bundle('app', '1.0.0', { container: { image: `${near.host}/app:1` } });
  const catalog = await pushCatalog(near, [app]);
  const settings = `${writeFiles({})}/settings`;
  async function mirror() {
    const to = ['--to', `http://${far.host}/m`, '--settings', settings, '--use-http'];
    const { exitCode } = await olmRun(['mirror', catalog, '--package', 'app', ...to]);
    return { exitCode, hasSettings: existsSync(settings) };
  }
  expect(await mirror()).toEqual({ exitCode: 1, hasSettings: false });
  await near.add('app:1', { app: 'binary' });
  expect(await mirror()).toEqual({ exitCode: 0, hasSettings: true });
});

test('a registry without TLS is refused with the flag that allows it', async () => {
  const catalog = await pushCatalog(near, [bundle('plain', '1.0.0')]);
  const { exitCode, stderr } = await olmRun(['mirror', catalog, '--package', 'plain', '--dry-run']);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/speaks plain HTTP[^]*--use-http/);
});
