import { POD_COMMAND } from '@olm-ts/content-store';

/**
 * What the controller's image does in the pods of the node path, by subcommand. Each takes the
 * arguments after its name, and loads only what it needs.
 */
export const POD_COMMANDS: Readonly<Record<string, (args: string[]) => Promise<void>>> = {
  [POD_COMMAND.copyRuntime]: async ([directory = '']) =>
    (await import('./copy-runtime.ts')).copyRuntime(directory),
  [POD_COMMAND.unpackBundle]: async ([directory = '', image = '', place = '']) =>
    (await import('./unpack-bundle.ts')).unpackBundle(directory, image, place),
  [POD_COMMAND.serveCatalog]: async ([directory = '']) =>
    (await import('./serve-directory.ts')).serveDirectory(directory),
};
