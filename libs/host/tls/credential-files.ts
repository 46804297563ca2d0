import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { decodeText } from '#domain/documents/decode';
import { hasCode, invalid, messageOf } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import { type AuthorityVariable, type CredentialFileVariable, servesTls } from '#domain/tls';
import { ifPossible } from '#stores/files/if-possible';

export interface ServerIdentity {
  cert: string;
  key: string;
}

/** Errors name the variable and never its value, which may be the secret itself, put there by mistake. */
export function readCredentialFile(env: Environment, variable: CredentialFileVariable): string | undefined {
  const path = env[variable]?.trim();
  if (!path) return undefined;
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw invalid(
      hasCode(error, 'EACCES', 'EPERM')
        ? `the file in ${variable} may not be read by this user; correct its owner or its mode`
        : `${variable} names no file; set it to the path of one`,
    );
  }
  const text = ifPossible(() => decodeText(variable, bytes).trim());
  if (text) return text;
  throw invalid(`the file in ${variable} is empty or is not text; correct the file, or the path`);
}

/** The certificates of a private CA, to trust instead of the public ones. */
export function readAuthority(env: Environment, variable: AuthorityVariable): string | undefined {
  const pem = readCredentialFile(env, variable);
  if (pem !== undefined) firstCertificate(pem, variable);
  return pem;
}

/** What the API serves with, if TLS is on. */
export function readServerIdentity(env: Environment): ServerIdentity | undefined {
  if (!servesTls(env)) return undefined;
  const cert = readCredentialFile(env, 'FOUNDRY_TLS_CERT') ?? '';
  const key = readCredentialFile(env, 'FOUNDRY_TLS_KEY') ?? '';
  const certificate = firstCertificate(cert, 'FOUNDRY_TLS_CERT');
  // With no passphrase at all, OpenSSL could prompt for one.
  const privateKey = ifPossible(() => createPrivateKey({ key, passphrase: '' }));
  if (privateKey === undefined) {
    throw invalid(
      key.includes('ENCRYPTED')
        ? 'the key in FOUNDRY_TLS_KEY has a passphrase; remove it with `openssl pkey`'
        : 'the file in FOUNDRY_TLS_KEY holds no private key; give one in PEM form',
    );
  }
  if (!certificate.checkPrivateKey(privateKey)) {
    throw invalid(
      "FOUNDRY_TLS_KEY is not the key of FOUNDRY_TLS_CERT; give a matching pair, with the server's certificate first in its file",
    );
  }
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw invalid(
      `OpenSSL cannot serve with FOUNDRY_TLS_CERT (${messageOf(error)}); issue a new certificate`,
    );
  }
  return { cert, key };
}

function firstCertificate(pem: string, variable: CredentialFileVariable): X509Certificate {
  const certificate = ifPossible(() => new X509Certificate(pem));
  if (certificate) return certificate;
  throw invalid(`the file in ${variable} holds no certificate; give one in PEM form`);
}
