import {
  compareVersions,
  parseVersion,
  type ClusterServiceVersion,
  type Subscription,
} from '@olm-ts/api';
import { invalidOption } from '../errors.ts';

/** The version to pin: the one asked for, that of an interrupted rollback, or the one replaced. */
export function rollbackTarget(
  { spec }: Subscription,
  installed: ClusterServiceVersion,
  asked: string | undefined,
): string {
  const { name } = installed.metadata;
  const current = parseVersion(installed.spec.version ?? '');
  const order = (text: string | undefined) => {
    const version = parseVersion(text ?? '');
    return version && current ? compareVersions(version, current) : NaN;
  };
  if (asked !== undefined) {
    const version = asked.replace(/^v/, '');
    if (order(version) <= 0) return version;
    throw invalidOption(
      `--to ${asked} is not an exact version older than the installed ${name}. Give one such as 1.2.3.`,
    );
  }
  const replaced = /\.v?(\d+\.\d+\.\d+.*)$/.exec(installed.spec.replaces ?? '')?.[1];
  const hasRolledBack = order(spec.version) === 0 && order(replaced) > 0;
  if (spec.version && (order(spec.version) < 0 || hasRolledBack)) return spec.version;
  if (replaced && order(replaced) < 0) return replaced;
  throw invalidOption(
    `${name} does not say which older version it replaced. Name the version with --to.`,
  );
}
