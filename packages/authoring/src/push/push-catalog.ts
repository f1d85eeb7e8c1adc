import { buffer } from 'node:stream/consumers';
import { CONFIGS_LABEL, directoryFiles } from '@olm-ts/catalog/fbc';
import { parseReference, type PullOptions } from '@olm-ts/oci';
import { pushPortableImage } from '@olm-ts/oci/push';
import { CONFIGS, OPM, OPM_IMAGE } from '../catalog/dockerfile.ts';
import { pushData } from './push-bundle.ts';

export interface PushCatalogOptions extends PullOptions {
  /**
   * An image with `/bin/opm`, by default opm's own. With `scratch` the image holds only the catalog,
   * and upstream OLM needs `grpcPodConfig.extractContent` to read it.
   */
  readonly base?: string | undefined;
  /** Added to the image's labels. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

/** Those that opm is published for. A base may have fewer. */
const ARCHITECTURES = ['amd64', 'arm64', 'ppc64le', 's390x'];

/** Pushes a file-based catalog as an image that upstream OLM can run, and resolves to the digest. */
export async function pushCatalog(
  directory: string,
  image: string,
  options: PushCatalogOptions = {},
): Promise<string> {
  const files: Record<string, () => Promise<Buffer>> = {};
  for (const file of await directoryFiles(directory, options.signal)) {
    files[`${CONFIGS}/${file.path}`] = () => buffer(file.chunks() as AsyncIterable<Buffer>);
  }
  const Labels = { ...options.labels, [CONFIGS_LABEL]: CONFIGS };
  const { base = OPM_IMAGE } = options;
  if (base === 'scratch') return pushData(image, files, Labels, options);
  // Only opm can build its cache, so it does that as it starts.
  const config = { Labels, Entrypoint: [OPM], Cmd: ['serve', CONFIGS] };
  const recipe = { files, base, config, architectures: ARCHITECTURES };
  const reach = options.base ? options : insecureOnlyFor(image, options);
  return (await pushPortableImage(image, recipe, reach)).digest;
}

/** A default base is a program from a public registry. Flags for one's own must not weaken that pull. */
export function insecureOnlyFor(image: string, options: PullOptions): PullOptions {
  const { plainHttp, skipTlsVerify, insecureRegistries = [], ...others } = options;
  if (!plainHttp && !skipTlsVerify) return options;
  return { ...others, insecureRegistries: [...insecureRegistries, parseReference(image).registry] };
}
