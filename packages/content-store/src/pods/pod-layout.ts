// What the pods of the node path and the commands that run in them agree on.

/** Where a catalog's pod listens. */
export const GRPC_PORT = 50051;

/** Subcommands of the controller's image. */
export const POD_COMMAND = {
  copyRuntime: 'copy-runtime',
  unpackBundle: 'unpack-bundle',
  serveCatalog: 'serve-catalog',
} as const;

/** The names under which `copy-runtime` leaves Node and its loader, beside their libraries. */
export const RUNTIME_FILE = { node: 'node', loader: 'ld.so' } as const;
