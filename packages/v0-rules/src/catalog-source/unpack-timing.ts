import { parseDuration, type OperatorGroup } from '@olm-ts/api';

const TIMEOUT_ANNOTATION = 'operatorframework.io/bundle-unpack-timeout';
const RETRY_ANNOTATION = 'operatorframework.io/bundle-unpack-min-retry-interval';

/**
 * How long one attempt to unpack may take (0 is for ever), and the least pause after one that failed.
 * An OperatorGroup's annotations override the defaults, unless they are malformed or negative.
 */
export function unpackTimingOf(groups: readonly OperatorGroup[], timeoutMs: number) {
  const annotated = (name: string) =>
    groups
      .map(({ metadata }) => parseDuration(metadata.annotations?.[name] ?? ''))
      .find((ms) => ms !== undefined && ms >= 0);
  return {
    timeoutMs: annotated(TIMEOUT_ANNOTATION) ?? timeoutMs,
    minRetryMs: annotated(RETRY_ANNOTATION) ?? 0,
  };
}
