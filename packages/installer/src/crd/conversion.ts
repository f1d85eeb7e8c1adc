import type { Conversion } from '../render/registrations.ts';
import type { CrdChange } from './decision.ts';
import { isConvertedBy, leadsToSameService } from './owner.ts';
import { crdStateOf } from './state.ts';
import * as v from './versions.ts';

/** Whether the objects can only be understood across versions through a converter that runs. */
export function dependsOnConverter(live: v.Crd): boolean {
  return v.hasWebhook(live) && !crdStateOf(live).pending?.startsConversion;
}

export interface ConversionChoice {
  /** What the CRD says until the incoming operator runs. */
  readonly during: Conversion;
  /** Whether it has a converter after that. */
  readonly converts: boolean;
}

export function chooseConversion({ live, wanted, owner, others }: CrdChange): ConversionChoice {
  const running = v.hasWebhook(live) ? live.spec.conversion : undefined;
  const served = v.servedOf(wanted);
  const provider = others.find((other) => isConvertedBy(live, other));
  const isShared = others.some(({ namespace }) => namespace !== owner?.namespace);

  if (owner?.converter) {
    // Until the owner's pods run, a webhook fails every conversion, where None would empty objects.
    const relabels =
      v.servedOf(live).length > 1 && !v.differ([...v.servedOf(live), ...served]) && !running;
    return { during: relabels ? v.NO_CONVERSION : (running ?? owner.converter), converts: true };
  }
  if (running && provider && provider.namespace !== owner?.namespace)
    return { during: running, converts: true };
  if (wanted.spec.conversion && v.hasWebhook(wanted)) {
    // The operator keeps the CA up to date itself.
    const stays = isShared || leadsToSameService(running, wanted.spec.conversion);
    return { during: stays && running ? running : wanted.spec.conversion, converts: true };
  }
  if (running && dependsOnConverter(live)) {
    const isSelfManaged = !provider && others.length > 0;
    if (isSelfManaged && (isShared || served.length > 1))
      return { during: running, converts: true };
    // The outgoing operator keeps its API for as long as the incoming one needs no conversion.
    const needsNone = served.every(({ name, storage }) => storage && v.versionOf(live, name));
    if (needsNone && others.length > 0) return { during: running, converts: false };
  }
  return { during: v.NO_CONVERSION, converts: false };
}

/** Where the objects have to be before the CRD is written, because the next converter may not do. */
export function migrationBefore(live: v.Crd, wanted: v.Crd, converts: boolean): string | undefined {
  const stored = v.storedVersionsOf(live);
  const isKnown = (name: string) => {
    const version = v.versionOf(live, name);
    return !!version?.served && !v.isReadOnly(version);
  };
  const isWanted = (name: string) => v.versionOf(wanted, name) !== undefined;
  if (!converts) {
    if (!dependsOnConverter(live)) return undefined;
    const target = [v.storageOf(wanted), v.storageOf(live)].find(isKnown);
    return stored.some((name) => name !== target) ? target : undefined;
  }
  if (stored.every(isWanted) || crdStateOf(live).withdrawn) return undefined;
  if (v.hasWebhook(live) && !dependsOnConverter(live)) return undefined;
  const candidates = [v.storageOf(live), v.storageOf(wanted), ...v.namesOf(wanted.spec.versions)];
  const target = candidates.find((name) => isKnown(name) && isWanted(name));
  // Without a converter, objects can only be relabelled.
  const involved = live.spec.versions.filter(
    ({ name }) => name === target || stored.includes(name),
  );
  return v.hasWebhook(live) || !v.differ(involved) ? target : undefined;
}
