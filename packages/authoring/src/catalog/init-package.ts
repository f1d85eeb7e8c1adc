import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { isDnsLabel } from '@olm-ts/api';
import type { PackageDocument } from '@olm-ts/catalog';
import { invalidOption } from '../errors.ts';
import { readText, unreadable } from '../files.ts';
import { ICON_TYPES } from './icon-types.ts';

export interface InitPackageOptions {
  readonly defaultChannel?: string | undefined;
  /** The path of a README. */
  readonly description?: string | undefined;
  /** The path of a GIF, JPEG, PNG or SVG file. */
  readonly icon?: string | undefined;
}

/** The `olm.package` that declares a package in a catalog. */
export async function initPackage(
  name: string,
  options: InitPackageOptions = {},
): Promise<PackageDocument> {
  const { defaultChannel = '', description, icon } = options;
  if (!isDnsLabel(name)) {
    throw invalidOption(
      `"${name}" cannot name a package. Use up to 63 of a-z, 0-9 and inner hyphens.`,
    );
  }
  return {
    schema: 'olm.package',
    name,
    defaultChannel,
    ...(icon && { icon: await readIcon(icon) }),
    ...(description && { description: await readText(description) }),
  };
}

async function readIcon(path: string) {
  const mediatype = ICON_TYPES[extname(path).toLowerCase()];
  if (!mediatype) {
    throw invalidOption(
      `${path} is no icon. Give a file that ends in ${Object.keys(ICON_TYPES).join(', ')}.`,
    );
  }
  return { base64data: await readFile(path, 'base64').catch(unreadable(path)), mediatype };
}
