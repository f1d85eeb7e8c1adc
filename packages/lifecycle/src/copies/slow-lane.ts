/**
 * Lets a few keys of a large backlog into a work queue at a time. The others wait outside it, so
 * that work which comes later does not queue behind them.
 */
export function createSlowLane(width: number, requeue: (key: string) => void) {
  const inside = new Set<string>();
  const outside = new Set<string>();
  return {
    /** Whether the key may go on now. If not, it is queued again when its turn comes. */
    enter(key: string): boolean {
      if (inside.size < width) inside.add(key);
      if (!inside.has(key)) outside.add(key);
      return inside.has(key);
    },
    /** Call it after each piece of work, whether that entered or not. */
    leave(key: string): void {
      if (!inside.delete(key)) return;
      const [next] = outside;
      if (next === undefined) return;
      outside.delete(next);
      inside.add(next);
      requeue(next);
    },
  };
}
