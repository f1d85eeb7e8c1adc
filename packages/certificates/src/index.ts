export {
  inspectServingCertificate,
  mergeCaBundles,
  parseCertificates,
  type Inspection,
} from './inspect.ts';
export {
  createAuthority,
  issueServingCertificate,
  serviceDnsNames,
  type Authority,
  type AuthorityOptions,
  type CertificateRequest,
  type KeyPair,
  type ServingCertificate,
} from './issue.ts';
