import { createRequire } from 'node:module';

let loading = 0;

/**
 * Runs an `import()` of code that has CommonJS in it. In an ES module that esbuild bundled, such
 * code finds Node's own modules only through a global `require`, so there is one while it loads.
 */
export async function importCommonJs<T>(load: () => Promise<T>): Promise<T> {
  if (loading === 0 && 'require' in globalThis) return load();
  if (loading++ === 0) Reflect.set(globalThis, 'require', createRequire(process.execPath));
  try {
    return await load();
  } finally {
    if (--loading === 0) Reflect.deleteProperty(globalThis, 'require');
  }
}
