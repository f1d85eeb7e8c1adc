import { existsSync } from 'node:fs';

/** Commands of operator-sdk and opm that have another name here, by their first words. */
const OURS: Readonly<Record<string, string>> = {
  'run bundle': 'bundle',
  'run bundle-upgrade': 'bundle-upgrade',
  'bundle validate': 'validate',
  'bundle create': 'push <directory> <image>',
  'generate dockerfile': 'catalog dockerfile',
  'generate kustomize': 'generate bundle',
  'generate packagemanifests': 'generate bundle',
  scorecard: 'test',
  render: 'catalog render',
  migrate: 'catalog render',
  serve: 'catalog serve',
  'index add': 'catalog add <catalog> <bundle>',
  'registry add': 'catalog add <catalog> <bundle>',
  'registry serve': 'catalog serve',
  'alpha render-template': 'catalog render-template',
  'alpha render-graph': 'catalog graph <catalog> <package> -o mermaid',
  'alpha list': 'catalog search',
  'alpha bundle build': 'push <directory> <image>',
  'alpha bundle generate': 'generate bundle',
  'alpha bundle validate': 'validate',
};

/** Our command for arguments that were typed the way operator-sdk or opm takes them. */
export function pointerFor(args: readonly string[]): string | undefined {
  // A bundle's directory may be named "validate".
  if (args[0] === 'bundle' && existsSync(`${args[1]}/manifests`)) return undefined;
  if (
    args[0] === 'init' &&
    args.some((arg) => /^(?:-[cdi]|--default-channel|--icon)(?:=|$)/.test(arg))
  ) {
    return 'catalog init';
  }
  const typed = Object.keys(OURS).find((words) =>
    words.split(' ').every((word, index) => args[index] === word),
  );
  return typed && OURS[typed];
}
