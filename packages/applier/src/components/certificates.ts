import { kinds, type ObjectName, type Secret } from '@olm-ts/api';
import {
  issueServingCertificate,
  serviceDnsNames,
  type ServingCertificate,
} from '@olm-ts/certificates';
import {
  certificateIn,
  certificateSecret,
  serversOf,
  summariseCertificate,
  type Component,
  type Install,
  type Server,
} from '@olm-ts/installer';
import type { Access } from '../objects.ts';

/** Reuses each certificate that is valid and not yet due, and issues the others. Writes nothing. */
export async function prepareCertificates(
  { client, signal }: Access,
  { csv, owner }: Install,
  unsaved: Map<string, ServingCertificate>,
) {
  const { namespace } = owner;
  const now = new Date();

  async function issue({ serviceName: name, secretName }: Server) {
    const serving =
      unsaved.get(secretName) ??
      (await issueServingCertificate(serviceDnsNames({ name, namespace })));
    unsaved.set(secretName, serving);
    return serving;
  }

  async function prepare(server: Server): Promise<Component<Secret> & { issued: boolean }> {
    const live = await client.get(kinds.Secret, { name: server.secretName, namespace }, { signal });
    const rotateAt = live && summariseCertificate(live, now)?.rotateAt;
    const reused = live && rotateAt && rotateAt > now ? certificateIn(live) : undefined;
    const serving = reused ?? (await issue(server));
    const desired = certificateSecret(owner, server.secretName, serving);
    return { type: kinds.Secret, desired, live, issued: !reused };
  }

  const secrets = await Promise.all(serversOf(csv).map(prepare));
  return {
    secrets,
    issued: secrets.some(({ issued }) => issued),
    certificate: ({ name }: ObjectName) => {
      const secret = secrets.find(({ desired }) => desired.metadata.name === name);
      return secret && summariseCertificate(secret.desired, now);
    },
  };
}
