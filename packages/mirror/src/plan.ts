import type { ImageTree } from '@olm-ts/oci/copy';
import type { Requirement } from '@olm-ts/signatures';

/** Who must have signed the catalog and its bundles, as an `imagePolicy` says it. */
export type Signer = Pick<Requirement, 'publicKeys' | 'keyless'>;

export interface PlannedImage {
  /** Its name at the source. */
  readonly reference: string;
  readonly role: 'catalog' | 'bundle' | 'related' | 'signature';
  /** It was made here, so the source has other content under this name. */
  readonly derived?: boolean | undefined;
  readonly tree: ImageTree;
}

export interface MissingImage {
  readonly image: string;
  readonly reason: string;
}

export interface PlannedCatalog {
  /** Of the CatalogSource. */
  readonly name: string;
  /** The `reference` of its image. */
  readonly reference: string;
  readonly digest: string;
  /** The directory that OLM must serve, if the image has no server. */
  readonly extractFrom?: string | undefined;
  /** What it lists. */
  readonly bundles: readonly { readonly name: string; readonly image?: string | undefined }[];
  readonly signer?: Signer | undefined;
}

/** All that is to be copied. Its manifests have been read, but none of the operators' layers. */
export interface MirrorPlan {
  readonly catalogs: readonly PlannedCatalog[];
  readonly images: readonly PlannedImage[];
  readonly missing: readonly MissingImage[];
}
