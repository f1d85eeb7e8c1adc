import { isRecord } from '@olm-ts/api';

/** What each type of field must hold, in the words of an error. */
const TYPES = {
  text: (value: unknown): value is string => typeof value === 'string',
  'true or false': (value: unknown): value is boolean => typeof value === 'boolean',
  'a list of texts': (value: unknown): value is string[] =>
    Array.isArray(value) && value.every(TYPES.text),
  'a map of texts': (value: unknown): value is Record<string, string> =>
    isRecord(value) && Object.values(value).every((each) => each === null || TYPES.text(each)),
  'a map of lists': (value: unknown): value is Record<string, string[]> =>
    isRecord(value) && Object.values(value).every(TYPES['a list of texts']),
  'a list of maps': (value: unknown): value is Record<string, unknown>[] =>
    Array.isArray(value) && value.every(isRecord),
  'a map': isRecord,
};

type Fields = Readonly<Record<string, keyof typeof TYPES>>;
type Guarded<Test> = Test extends (value: unknown) => value is infer T ? T : never;
/** A part of a kubeconfig, under the names that its fields have there. */
export type Section<F extends Fields> = {
  readonly [Name in keyof F]?: Guarded<(typeof TYPES)[F[Name]]> | undefined;
};

/** Every field that client-go reads. Like it, we pass over the others. */
export const CLUSTER = {
  server: 'text',
  'tls-server-name': 'text',
  'insecure-skip-tls-verify': 'true or false',
  'certificate-authority': 'text',
  'certificate-authority-data': 'text',
  'proxy-url': 'text',
  'disable-compression': 'true or false',
  extensions: 'a list of maps',
} as const;

export const USER = {
  'client-certificate': 'text',
  'client-certificate-data': 'text',
  'client-key': 'text',
  'client-key-data': 'text',
  token: 'text',
  tokenFile: 'text',
  as: 'text',
  'as-uid': 'text',
  'as-groups': 'a list of texts',
  'as-user-extra': 'a map of lists',
  username: 'text',
  password: 'text',
  'auth-provider': 'a map',
  exec: 'a map',
} as const;

export const EXEC = {
  apiVersion: 'text',
  command: 'text',
  args: 'a list of texts',
  env: 'a list of maps',
  installHint: 'text',
  provideClusterInfo: 'true or false',
  interactiveMode: 'text',
} as const;

export const AUTH_PROVIDER = { name: 'text', config: 'a map of texts' } as const;
export const CONTEXT = { cluster: 'text', user: 'text', namespace: 'text' } as const;
export const TOP_LEVEL = {
  'current-context': 'text',
  clusters: 'a list of maps',
  users: 'a list of maps',
  contexts: 'a list of maps',
} as const;

export type Cluster = Section<typeof CLUSTER>;
export type User = Section<typeof USER>;

/** The fields that are set. It throws for one of the wrong type, without quoting it. */
export function sectionOf<F extends Fields>(fields: F, value: unknown): Section<F> {
  const given = isRecord(value) ? value : {};
  const section: Record<string, unknown> = {};
  for (const [name, type] of Object.entries(fields)) {
    if (given[name] === undefined || given[name] === null || given[name] === '') continue;
    if (!TYPES[type](given[name])) throw new Error(`${name} must be ${type}`);
    section[name] = given[name];
  }
  return section as Section<F>;
}

/** A cluster or a user, with the file that it is in. Its paths are relative to that file. */
export interface Located<T> {
  readonly fields: T;
  readonly file: string;
}

/** What a context selects. */
export interface Selection {
  readonly clusterName: string;
  readonly namespace: string | undefined;
  readonly cluster: Located<Cluster>;
  readonly user: Located<User>;
}

/** Why there is no context of this name, and the way out. */
export function missingContext(name: string | undefined, known: readonly string[]): Error {
  const wanted = name ? `context "${name}"` : 'current context';
  const remedy = known.length > 0 ? `Choose one of: ${known.join(', ')}` : 'Log in to a cluster';
  return new Error(`it has no ${wanted}. ${remedy}`);
}
