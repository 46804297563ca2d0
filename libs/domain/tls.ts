import { hasCode, invalid } from './errors';
import type { Environment } from './processes/environment';

/** The variables that name a file with a certificate, a key or a password. */
export const CREDENTIAL_FILE_VARIABLES = [
  'FOUNDRY_TLS_CERT',
  'FOUNDRY_TLS_KEY',
  'FOUNDRY_TLS_CA',
  'FOUNDRY_REDIS_CA',
  'FOUNDRY_REDIS_PASSWORD_FILE',
] as const;
export type CredentialFileVariable = (typeof CREDENTIAL_FILE_VARIABLES)[number];
export type AuthorityVariable = 'FOUNDRY_TLS_CA' | 'FOUNDRY_REDIS_CA';

/** Half a setting is refused, since serving in the clear is not what its author meant. */
export function servesTls(env: Environment): boolean {
  const [cert, key] = [env.FOUNDRY_TLS_CERT?.trim(), env.FOUNDRY_TLS_KEY?.trim()];
  if (Boolean(cert) === Boolean(key)) return Boolean(cert);
  const [given, missing] = cert ? ['CERT', 'KEY'] : ['KEY', 'CERT'];
  throw invalid(`FOUNDRY_TLS_${given} is set without FOUNDRY_TLS_${missing}; set both for TLS, or neither`);
}

const UNTRUSTED = [
  'DEPTH_ZERO_SELF_SIGNED_CERT',
  'SELF_SIGNED_CERT_IN_CHAIN',
  'UNABLE_TO_VERIFY_LEAF_SIGNATURE',
  'UNABLE_TO_GET_ISSUER_CERT',
  'UNABLE_TO_GET_ISSUER_CERT_LOCALLY',
  'CERT_SIGNATURE_FAILURE',
  'CERT_UNTRUSTED',
  'INVALID_CA',
];

/** Why a client refused a server's certificate, and the fix. Nothing for any other error. */
export function certificateFault(
  error: unknown,
  server: string,
  authority: AuthorityVariable,
): string | undefined {
  const certificate = `the certificate of ${server}`;
  if (hasCode(error, ...UNTRUSTED))
    return `${certificate} is not trusted; set ${authority} to the PEM file of the CA that signed it`;
  if (hasCode(error, 'ERR_TLS_CERT_ALTNAME_INVALID'))
    return `${certificate} is for another host; use a name that it lists, or issue one for this name`;
  if (hasCode(error, 'CERT_HAS_EXPIRED', 'CERT_NOT_YET_VALID'))
    return `${certificate} has expired or is not valid yet; renew it, or correct this machine's clock`;
  if (hasCode(error, 'INVALID_PURPOSE'))
    return `${certificate} is not a server's; issue one with the serverAuth key usage`;
  return undefined;
}

/** OpenSSL's ways of saying that the answer to its hello was not TLS. */
export const answeredInTheClear = (error: unknown) =>
  hasCode(error, 'ERR_SSL_WRONG_VERSION_NUMBER', 'ERR_SSL_PACKET_LENGTH_TOO_LONG');

/** What a TLS handshake with the daemon says about a call that got no answer. No `error` means that it succeeded. */
export function daemonTlsFault(address: URL, error: unknown): string | undefined {
  const daemon = `foundryd at ${address.host}`;
  const refused = certificateFault(error, daemon, 'FOUNDRY_TLS_CA');
  if (address.protocol === 'http:') {
    const speaksTls = error === undefined || refused !== undefined;
    return speaksTls ? `${daemon} uses TLS; use the address https://${address.host}` : undefined;
  }
  return answeredInTheClear(error)
    ? `${daemon} does not use TLS; use http://${address.host}, or start it with FOUNDRY_TLS_CERT and FOUNDRY_TLS_KEY`
    : refused;
}
