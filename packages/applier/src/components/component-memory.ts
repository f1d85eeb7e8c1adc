import type { ServingCertificate } from '@olm-ts/certificates';

const REPAIR_WINDOW_MS = 60_000;
const REPAIRS_PER_WINDOW = 20;

/** What this process remembers of one install between passes. Losing it costs only a few requests. */
export class ComponentMemory {
  /** By Secret name. A retry that issued anew would rewrite every CA bundle, and so wake itself. */
  readonly unsavedCertificates = new Map<string, ServingCertificate>();
  legacyBindingsClaimed = false;
  #repairs: number[] = [];

  noteRepair(now: Date): void {
    this.#repairs = [...this.#repairs, now.getTime()].slice(-REPAIRS_PER_WINDOW);
  }

  /** Set while another controller keeps undoing our repairs, so that the two do not race. */
  repairsPausedUntil(now: Date): Date | undefined {
    const oldest = this.#repairs.at(-REPAIRS_PER_WINDOW);
    const until = oldest === undefined ? undefined : new Date(oldest + REPAIR_WINDOW_MS);
    return until && until > now ? until : undefined;
  }
}
