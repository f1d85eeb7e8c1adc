import type { Group, ResolveRequest, Selection, SubscriptionRequest } from '@olm-ts/resolver';
import type { NamespaceView } from './namespace-view.ts';
import { stayingPut } from './policy-standing.ts';

/** Another resolution of a namespace, and how to choose between its groups and the first one's. */
interface SecondPass {
  readonly request: ResolveRequest;
  readonly choose: (second: readonly Group[]) => Group[];
}

const isDue = ({ alreadyInstalled }: Selection) => !alreadyInstalled;

/** Whether a selection is the way back from a failed upgrade, which needs no approval. */
export function undoesFailure(view: NamespaceView, selection: Selection): boolean {
  const isHealthy = (name: string) => view.standings.get(name)?.failure?.healthy === selection.name;
  return selection.rollback && selection.subscriptions.some(isHealthy);
}

/** The Subscriptions of a group whose upgrades would hold up something that may go ahead. */
function standingInTheWay(view: NamespaceView, selections: readonly Selection[]): string[] {
  const rollsBack = selections.some((each) => undoesFailure(view, each));
  const waiting = selections.filter(
    ({ replaces, rollback, subscriptions }) =>
      replaces &&
      !rollback &&
      (rollsBack || subscriptions.some((name) => view.standings.get(name)?.hold)),
  );
  // A new dependency of what is selected has no reason of its own to go ahead.
  const goesAhead = ({ subscriptions, requiredBy }: Selection) =>
    subscriptions.length > 0 ||
    requiredBy.some(({ name }) => !selections.some((each) => each.name === name));
  return selections.some((each) => !waiting.includes(each) && goesAhead(each))
    ? waiting.flatMap(({ subscriptions }) => subscriptions)
    : [];
}

function otherRequests(view: NamespaceView, group: Group): SubscriptionRequest[] {
  const forward = group.subscriptions.flatMap((name) => {
    const isStuck = !group.ok || view.standings.get(name)?.failure?.isRefused;
    return (isStuck && view.forwardRequests.get(name)) || [];
  });
  if (forward.length > 0 || !group.ok) return forward;
  const names = standingInTheWay(view, group.install.filter(isDue));
  return view.request.subscriptions.filter(({ name = '' }) => names.includes(name)).map(stayingPut);
}

/**
 * A group gets one plan. So if an upgrade that has to wait is tied to a first install or a repair, the
 * group is resolved again without it. If a rollback cannot be made, it is resolved again for a fix.
 */
export function secondPass(view: NamespaceView, first: readonly Group[]): SecondPass | undefined {
  const changes = new Map(first.map((group) => [group, otherRequests(view, group)]));
  const changed = new Map([...changes.values()].flat().map((each) => [each.name, each]));
  if (changed.size === 0) return undefined;
  const subscriptions = view.request.subscriptions.map((each) => changed.get(each.name) ?? each);

  function better(group: Group, second: readonly Group[]): Group[] {
    const isMember = (name: string) => group.subscriptions.includes(name);
    const parts = changes.get(group)?.length
      ? second.filter((each) => each.subscriptions.some(isMember))
      : [];
    const isSound = parts.every((each) => each.ok && each.subscriptions.every(isMember));
    return isSound && parts.some((each) => each.ok && each.install.some(isDue)) ? parts : [group];
  }
  return {
    request: { ...view.request, subscriptions },
    choose: (second) => first.flatMap((group) => better(group, second)),
  };
}
