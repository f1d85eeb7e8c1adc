import { isRecord } from '@olm-ts/api';

const REDACTED = '[redacted]';
/** OLM and Kubernetes write these. People write the others, and kubectl puts whole objects in one. */
const KNOWN_ANNOTATION =
  /^(olm[.-]|operatorframework\.io\/|operators\.coreos\.com\/|deployment\.kubernetes\.io\/)/;
const NAMES_A_SECRET = 'passw(?:or)?d|secret|token|credential|api[-_]?key|access[-_]?key';
const SHORTEST_SECRET = 6;

const PATTERNS = [
  /(?<=:\/\/)[^\s/"]{1,500}(?=@)/g,
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{16,}/g,
  /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*/g,
  new RegExp(`(?<=(?:${NAMES_A_SECRET}|signature|sig)=)[^\\s&"\\\\]+`, 'gi'),
  // A field of JSON, which a log line holds with its quotes escaped. A "secret" there is mostly a name.
  /(?<=(?:passw(?:or)?d|token|api[-_]?key|access[-_]?key|"auth)\\?": ?\\?")[^"]+?(?=\\?")/gi,
];

type Fields = Record<string, unknown>;

/**
 * Takes out of objects each field in which people put credentials, whatever it holds. The values that
 * were named like one are then also taken out of any `text` that repeats them.
 */
export function createRedactor() {
  const secrets = new Set<string>();
  let longestFirst: string[] | undefined;
  const isSecretName = new RegExp(`${NAMES_A_SECRET}|auth`, 'i');

  function hide(name: unknown, value: unknown): string {
    const isWorthKnowing = typeof value === 'string' && value.length >= SHORTEST_SECRET;
    if (isWorthKnowing && isSecretName.test(String(name))) {
      secrets.add(value).add(JSON.stringify(value).slice(1, -1));
      longestFirst = undefined;
    }
    return REDACTED;
  }
  const hideValue = (pair: unknown) =>
    isRecord(pair) && pair.value ? { ...pair, value: hide(pair.name, pair.value) } : pair;
  function hideArgument(argument: unknown, index: number, all: unknown[]) {
    const [, flag, value] = /^(--[a-z][\w-]*)(?:=(.*))?$/s.exec(String(argument)) ?? [];
    if (!flag) return hide(all[index - 1], argument);
    return value === undefined ? flag : `${flag}=${hide(flag, value)}`;
  }
  const mapValues = (fields: Fields, change: (value: unknown, key: string) => unknown) =>
    Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, change(value, key)]));

  function redact(value: unknown, key = ''): unknown {
    // A plan's step may hold a Secret, and a container's last words may hold anything.
    if (key === 'manifest' || key === 'managedFields' || key === 'icon') return undefined;
    if (Array.isArray(value)) {
      if (key === 'env' || key === 'httpHeaders') return value.map(hideValue);
      if (key === 'args' || key === 'command') return value.map(hideArgument);
      return value.map((each) => redact(each));
    }
    if (!isRecord(value)) return value;
    if (key === 'terminated') return { ...value, message: value.message && REDACTED };
    if (key === 'annotations')
      return mapValues(value, (text, name) => (KNOWN_ANNOTATION.test(name) ? text : REDACTED));
    if (key === 'options' || key === 'volumeAttributes')
      return mapValues(value, (text, name) => hide(name, text));
    return mapValues(value, redact);
  }

  return {
    object: <T>(value: T) => redact(value) as T,
    text(text: string): string {
      longestFirst ??= [...secrets].sort((a, b) => b.length - a.length);
      const held = longestFirst.filter((secret) => text.includes(secret));
      return [...held, ...PATTERNS].reduce<string>(
        (rest, secret) => rest.replaceAll(secret, REDACTED),
        text,
      );
    },
  };
}
