import { dirname, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import type { Located, User } from './kubeconfig.ts';

/** A `KubeConfig` that holds one user's login, and no cluster. */
export function kubeConfigOf({ fields, file }: Located<User>): KubeConfig {
  const name = 'login';
  const config = new KubeConfig();
  const contexts = [{ name, context: { cluster: name, user: name } }];
  // It would send a missing password as "undefined".
  const users = [{ name, user: { password: '', ...fields } }];
  config.loadFromString(JSON.stringify({ 'current-context': name, contexts, users }));
  config.makePathsAbsolute(dirname(resolve(file)));
  return config;
}
