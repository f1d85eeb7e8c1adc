import { parseVersion } from '@olm-ts/api';
import { quote } from '../wording.ts';
import type { BundleDocument } from './documents.ts';
import { BUNDLE_OBJECT, CSV_METADATA, valuesOf } from './properties.ts';

const LONGEST_RELEASE = 20;

/** What is wrong with a bundle taken by itself. See `Rules` for `strict`. @throws ShapeError */
export function checkBundle(bundle: BundleDocument, strict: boolean): string[] {
  const faults = [];
  const count = (type: string) => bundle.properties.filter((each) => each.type === type).length;
  if (!bundle.name) faults.push('has no name.');
  if (!bundle.image && count(BUNDLE_OBJECT) === 0)
    faults.push(`has no content. Set "image", or add ${BUNDLE_OBJECT} properties.`);
  if (strict && count(CSV_METADATA) > 1)
    faults.push(`has several ${CSV_METADATA} properties. Keep one.`);

  const identities = valuesOf(bundle.properties, 'olm.package');
  const [identity] = identities;
  if (!identity || identities.length > 1)
    return [...faults, `has ${identities.length} olm.package properties. It needs exactly one.`];
  const { packageName, version, release } = identity;
  if (packageName !== bundle.package) {
    faults.push(
      `names package ${quote(packageName)} in its olm.package property. Make the two agree.`,
    );
  }
  if (!parseVersion(version))
    faults.push(`has the version ${quote(version)}, which is not SemVer. Write it like "1.2.0".`);
  if (strict && release) faults.push(...checkRelease(bundle, version, release));
  return faults;
}

function* checkRelease(bundle: BundleDocument, version: string, release: string) {
  if (release.length > LONGEST_RELEASE || parseVersion(`0.0.0-${release}`)?.build.length !== 0) {
    yield (
      `has the release ${quote(release)}. Use up to ${LONGEST_RELEASE} letters, digits, ` +
      'dots and hyphens, as in a SemVer pre-release.'
    );
  }
  if (version.includes('+')) yield 'has both a release and build metadata. Keep one.';
  const name = `${bundle.package}-v${version}-${release}`;
  if (bundle.name !== name) yield `has a release, so it must be named ${quote(name)}.`;
}
