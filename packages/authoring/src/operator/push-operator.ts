import type { PullOptions } from '@olm-ts/oci';
import { pushPortableImage } from '@olm-ts/oci/push';
import { invalidOption } from '../errors.ts';
import { insecureOnlyFor } from '../push/push-catalog.ts';
import { bundleProgram, readOperatorProject } from './project.ts';

export interface PushOperatorOptions extends PullOptions {
  /** An image with `node` on its PATH. Default `node:24-slim`. */
  readonly base?: string | undefined;
  /** Added to the image's labels. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

const NODE_IMAGE = 'docker.io/library/node:24-slim';
const PROGRAM = '/app/operator.mjs';

/** Pushes a `controller-kit` operator as one file on a Node image, and resolves to the digest. */
export async function pushOperator(
  directory: string,
  image: string,
  options: PushOperatorOptions = {},
): Promise<string> {
  const { base = NODE_IMAGE, labels } = options;
  if (base === 'scratch') throw invalidOption('An operator needs a base image that has Node.');
  const program = await bundleProgram(
    await readOperatorProject(directory),
    'await kit.start(operator);',
  );
  const config = {
    User: '65532:65532',
    // A smaller young generation saves a quarter of the memory, at no cost in time.
    Entrypoint: ['node', '--max-semi-space-size=4', PROGRAM],
    Cmd: [],
    ...(labels && { Labels: labels }),
  };
  const access = options.base ? options : insecureOnlyFor(image, options);
  return (await pushPortableImage(image, { base, files: { [PROGRAM]: program }, config }, access))
    .digest;
}
