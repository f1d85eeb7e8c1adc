/** The path of the field `name` of the value at `path`. */
export function fieldPath(path: string, name: string): string {
  if (!/^[\w$-]+$/.test(name)) return `${path}[${JSON.stringify(name)}]`;
  return path ? `${path}.${name}` : name;
}

export function isWithin(path: string, ancestor: string): boolean {
  return path.startsWith(ancestor) && ['', '.', '['].includes(path.charAt(ancestor.length));
}

/** A path, and every path that it is within. */
export function withAncestors(path: string): string[] {
  return [...Array.from(path.matchAll(/[.[]/g), ({ index }) => path.slice(0, index)), path];
}
