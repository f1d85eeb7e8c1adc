import { POD_COMMAND } from '@olm-ts/content-store/pod-layout';

const commands = () => import('@olm-ts/content-store/pod-commands');

/**
 * What the controller's image does in the pods of the node path, by subcommand. Each takes the
 * arguments after its name, and loads only what it needs.
 */
export const POD_COMMANDS: Readonly<Record<string, (args: string[]) => Promise<void>>> = {
  [POD_COMMAND.copyRuntime]: async ([directory = '']) => (await commands()).copyRuntime(directory),
  [POD_COMMAND.unpackBundle]: async ([directory = '', image = '', place = '']) =>
    (await commands()).unpackBundle(directory, image, place),
  [POD_COMMAND.serveCatalog]: async ([directory = '']) =>
    (await commands()).serveDirectory(directory),
};
