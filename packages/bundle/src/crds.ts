import { kinds, recordOf, textOf, type GroupVersionKind, type Manifest } from '@olm-ts/api';

/** An API that a CRD defines, with the CRD's own name for it: `<plural>.<group>`. */
export interface DefinedApi extends GroupVersionKind {
  readonly name: string;
}

export function isCrd({ kind }: Manifest): boolean {
  return kind === kinds.CustomResourceDefinition.kind;
}

/** Every version of a CRD, served or not. It makes no assumption about the manifest's shape. */
export function apisOf(crd: Manifest): DefinedApi[] {
  const spec = recordOf(crd.spec);
  const { kind, plural } = recordOf(spec.names);
  const group = textOf(spec.group);
  const listed = Array.isArray(spec.versions) ? spec.versions.map((v) => recordOf(v).name) : [];
  // A v1beta1 CRD may name its one version by itself.
  const versions = listed.includes(spec.version) ? listed : [...listed, spec.version];
  return versions
    .map(textOf)
    .filter(Boolean)
    .map((version) => ({ group, version, kind: textOf(kind), name: `${textOf(plural)}.${group}` }));
}

export function definedApis(manifests: readonly Manifest[]): DefinedApi[] {
  return manifests.filter(isCrd).flatMap(apisOf);
}
