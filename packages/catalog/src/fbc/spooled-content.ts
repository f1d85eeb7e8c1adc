import type { BundleName } from '../catalog.ts';
import { bundleKey, csvAmong, type Content } from '../store/create-catalog.ts';
import type { Span, Spool } from '../store/spool.ts';
import { csvFromMetadata } from './csv-metadata.ts';
import {
  decodeBundle,
  decodePackage,
  type BundleDocument,
  type PackageDocument,
} from './documents.ts';
import { inlineManifestsOf } from './inline-manifests.ts';
import { isContent } from './properties.ts';

/** Keeps the objects that hold icons, metadata or manifests on a spool, and parses them on demand. */
export class SpooledContent implements Content {
  readonly #spool: Spool;
  readonly #packages = new Map<string, Span>();
  readonly #bundles = new Map<string, Span>();

  constructor(spool: Spool) {
    this.#spool = spool;
  }

  async addPackage({ name, icon, description }: PackageDocument, json: Buffer): Promise<void> {
    if (icon ?? description) this.#packages.set(name, await this.#spool.append(json));
  }

  async addBundle(bundle: BundleDocument, json: Buffer): Promise<void> {
    if (!bundle.properties.some(isContent)) return;
    this.#bundles.set(bundleKey(bundle), await this.#spool.append(json));
  }

  async manifestsOf(name: BundleName) {
    const bundle = await this.#readBundle(name);
    const manifests = bundle && inlineManifestsOf(bundle);
    return manifests?.length ? manifests : undefined;
  }

  async csvOf(name: BundleName) {
    const bundle = await this.#readBundle(name);
    if (!bundle) return undefined;
    return (
      csvAmong(inlineManifestsOf(bundle)) ??
      csvFromMetadata(bundle, await this.#readPackage(name.package))
    );
  }

  async packageIconOf(packageName: string) {
    const icon = (await this.#readPackage(packageName))?.icon;
    return icon?.base64data ? icon : undefined;
  }

  close(): Promise<void> {
    return this.#spool.close();
  }

  async #readBundle(name: BundleName): Promise<BundleDocument | undefined> {
    const span = this.#bundles.get(bundleKey(name));
    return span && decodeBundle(await this.#spool.readJson(span));
  }

  async #readPackage(name: string): Promise<PackageDocument | undefined> {
    const span = this.#packages.get(name);
    return span && decodePackage(await this.#spool.readJson(span));
  }
}
