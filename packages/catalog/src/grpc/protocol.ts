import type { GroupVersionKind } from '@olm-ts/api';
import {
  compileService,
  message,
  streaming,
  unary,
  type CompiledService,
} from './proto-builder.ts';

export interface Notice {
  message: string;
}

export interface PackageMessage {
  name: string;
  channels: { name: string; csvName: string; deprecation?: Notice | null }[];
  defaultChannelName: string;
  deprecation?: Notice | null;
}

/** A property or a dependency. `value` is JSON. */
export interface TypedValue {
  type: string;
  value: string;
}

export interface BundleMessage {
  csvName: string;
  packageName: string;
  channelName: string;
  csvJson: string;
  object: string[];
  bundlePath: string;
  providedApis: GroupVersionKind[];
  requiredApis: GroupVersionKind[];
  version: string;
  skipRange: string;
  dependencies: TypedValue[];
  properties: TypedValue[];
  replaces: string;
  skips: readonly string[];
  deprecation?: Notice | null;
}

/** The largest message that the client accepts. */
export const MESSAGE_BYTES = 64 * 2 ** 20;

const api = {
  Registry: {
    methods: {
      ListPackages: streaming('ListPackageRequest', 'PackageName'),
      GetPackage: unary('GetPackageRequest', 'Package'),
      GetBundle: unary('GetBundleRequest', 'Bundle'),
      GetBundleForChannel: unary('GetBundleInChannelRequest', 'Bundle'),
      GetChannelEntriesThatReplace: streaming('GetAllReplacementsRequest', 'ChannelEntry'),
      GetBundleThatReplaces: unary('GetReplacementRequest', 'Bundle'),
      GetChannelEntriesThatProvide: streaming('GetAllProvidersRequest', 'ChannelEntry'),
      GetLatestChannelEntriesThatProvide: streaming('GetLatestProvidersRequest', 'ChannelEntry'),
      GetDefaultBundleThatProvides: unary('GetDefaultProviderRequest', 'Bundle'),
      ListBundles: streaming('ListBundlesRequest', 'Bundle'),
    },
  },
  ListPackageRequest: message(),
  ListBundlesRequest: message(),
  GetPackageRequest: message('name'),
  GetBundleRequest: message('pkgName', 'channelName', 'csvName'),
  GetBundleInChannelRequest: message('pkgName', 'channelName'),
  GetAllReplacementsRequest: message('csvName'),
  GetReplacementRequest: message('csvName', 'pkgName', 'channelName'),
  GetAllProvidersRequest: message('group', 'version', 'kind', 'plural'),
  GetLatestProvidersRequest: message('group', 'version', 'kind', 'plural'),
  GetDefaultProviderRequest: message('group', 'version', 'kind', 'plural'),
  PackageName: message('name'),
  Package: message('name', 'channels: Channel[]', 'defaultChannelName', 'deprecation: Deprecation'),
  Channel: message('name', 'csvName', 'deprecation: Deprecation'),
  Deprecation: message('message'),
  GroupVersionKind: message('group', 'version', 'kind', 'plural'),
  Property: message('type', 'value'),
  Dependency: message('type', 'value'),
  ChannelEntry: message('packageName', 'channelName', 'bundleName', 'replaces'),
  Bundle: message(
    'csvName',
    'packageName',
    'channelName',
    'csvJson',
    'object: string[]',
    'bundlePath',
    'providedApis: GroupVersionKind[]',
    'requiredApis: GroupVersionKind[]',
    'version',
    'skipRange',
    'dependencies: Dependency[]',
    'properties: Property[]',
    'replaces',
    'skips: string[]',
    'deprecation: Deprecation',
  ),
};

const health = {
  Health: { methods: { Check: unary('HealthCheckRequest', 'HealthCheckResponse') } },
  HealthCheckRequest: message('service'),
  HealthCheckResponse: {
    ...message('status: ServingStatus'),
    nested: {
      ServingStatus: { values: { UNKNOWN: 0, SERVING: 1, NOT_SERVING: 2, SERVICE_UNKNOWN: 3 } },
    },
  },
};

export type RegistryMethod = keyof typeof api.Registry.methods;

export interface Protocol {
  readonly registry: CompiledService<RegistryMethod>;
  readonly health: CompiledService;
}

let protocol: Protocol | undefined;

/** The registry's wire protocol, compiled on first use. */
export function loadProtocol(): Protocol {
  return (protocol ??= {
    registry: compileService('api.Registry', api),
    health: compileService('grpc.health.v1.Health', health),
  });
}
