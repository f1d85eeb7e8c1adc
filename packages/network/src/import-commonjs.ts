import { createRequire } from 'node:module';

/** The count is on the function, so that two copies of this module share it. */
const scope = globalThis as { require?: { (id: string): unknown; borrowers?: number } };

/**
 * Runs an `import()` of code that has CommonJS in it. In an ES module that esbuild bundled, such
 * code finds Node's own modules only through a global `require`, so there is one while it loads.
 */
export async function importCommonJs<T>(load: () => Promise<T>): Promise<T> {
  const lent = (scope.require ??= Object.assign(createRequire(process.execPath), { borrowers: 0 }));
  if (lent.borrowers === undefined) return load();
  lent.borrowers++;
  try {
    return await load();
  } finally {
    if (--lent.borrowers === 0) delete scope.require;
  }
}
