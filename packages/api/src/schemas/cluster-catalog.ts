import * as z from 'zod';
import { clusterObject, conditions, int32, time } from './common.ts';
import { matching, validations } from './validations.ts';

const HOST_PART = '[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?';
const PATH_PART = '[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*';

const ref = matching(1000, [
  [
    new RegExp(`^${HOST_PART}(\\.${HOST_PART})*(:[0-9]+)?([/:@]|$)`),
    'must start with a valid domain',
  ],
  [
    new RegExp(`^[^/]*(/${PATH_PART})+([:@]|$)`),
    'a valid name is required: lowercase letters and digits, separated by ".", "_", "__", "-" or "/"',
  ],
  [/[:@][^/]*$/, 'must end with a digest or a tag'],
  [
    /^([^/]*\/)*[^:@/]*(:\w[\w.-]{0,126})?(@.*)?$/,
    'tag is invalid: it has at most 127 letters, digits, "_", "." and "-", and starts with neither of the last two',
  ],
  [
    /^[^@]*(@[A-Za-z][A-Za-z0-9]*([-_+.][A-Za-z][A-Za-z0-9]*)*:[0-9A-Fa-f]{32,})?$/,
    'digest is not valid: it is an algorithm, ":" and at least 32 hex characters',
  ],
]);

const image = z
  .object({
    ref: ref.describe('A catalog image, with its registry and a tag or digest.'),
    pollIntervalMinutes: z
      .int()
      .min(1)
      .optional()
      .describe('How often to look for a new image. Unset never looks.'),
  })
  .meta(
    validations({
      rule: "!self.ref.contains('@') || !has(self.pollIntervalMinutes)",
      message: 'cannot specify pollIntervalMinutes while using digest-based image',
    }),
  );

const sourceType = z.enum(['Image']);

const spec = z.object({
  source: z.object({ type: sourceType, image: image.optional() }).meta(
    validations({
      rule: 'has(self.image)',
      message: 'image is required when source type is Image, and forbidden otherwise',
    }),
  ),
  priority: int32
    .optional()
    .meta({ default: 0, description: 'Of two catalogs with a package, the higher one is used.' }),
  availabilityMode: z.enum(['Unavailable', 'Available']).optional().meta({
    default: 'Available',
    description: 'An Unavailable catalog is neither served nor installed from.',
  }),
});

const status = z.object({
  conditions,
  resolvedSource: z
    .object({ type: sourceType, image: z.object({ ref: z.string() }) })
    .optional()
    .describe('The image that is served, by digest.'),
  urls: z.object({ base: z.string() }).optional().describe('Where its content is served.'),
  lastUnpacked: time.optional(),
});

export const clusterCatalogSchema = z
  .object({ ...clusterObject, spec, status: status.optional() })
  .describe('A catalog of operators that ClusterExtensions can install from.');
