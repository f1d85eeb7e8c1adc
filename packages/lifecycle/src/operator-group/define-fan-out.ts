import type { Context, Controller } from '../runtime/context.ts';
import { FanOut, type Handlers, type Spread } from './fan-out.ts';

/** The two controllers of a fan-out, and the way for a later controller to reach it. */
export function defineFanOut<S extends Spread>(definition: {
  readonly name: string;
  readonly concurrency: number;
  setUp(context: Context, fanOut: FanOut<S>): Handlers<S>;
}) {
  const { name, concurrency } = definition;
  const running = new WeakMap<Context, FanOut<S>>();
  function of(context: Context): FanOut<S> {
    const fanOut = running.get(context);
    if (!fanOut) throw new Error(`List the controllers of ${name} before those that use them.`);
    return fanOut;
  }

  const sources: Controller = {
    name: `${name}-sources`,
    concurrency: 2,
    setUp(context, enqueue) {
      running.set(context, new FanOut(context, enqueue));
      return (key) => of(context).describe(key);
    },
  };
  const visits: Controller = {
    name,
    concurrency,
    // A fan-out decides the order of its visits, and how many run.
    ignoresNamespaces: true,
    setUp(context, enqueue) {
      const fanOut = of(context);
      fanOut.start(enqueue, () => definition.setUp(context, fanOut));
      return (key) => fanOut.visit(key);
    },
  };
  return { controllers: [sources, visits], of };
}
