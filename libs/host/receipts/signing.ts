import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decodeText } from '#domain/documents/decode';
import { messageOf, precondition } from '#domain/errors';
import { canonicalJson, type JsonObject, listAt } from '#domain/json';
import type { Environment } from '#domain/processes/environment';
import { type Finding, finding } from '#domain/receipts/attestation';
import { oneLine } from '#domain/text';
import { createFile } from '#stores/files/atomic';
import type { Home } from '#stores/home';
import type { Logger } from '#stores/logger';
import { capture } from '../processes/capture';
import { findOnPath } from '../programs';

/** A signature made for this cannot be passed off as one of a commit or a login. */
const NAMESPACE = 'foundry-attestation';
const [BEGIN, END] = ['-----BEGIN SSH SIGNATURE-----', '-----END SSH SIGNATURE-----'];
const TIMEOUT_MS = 60_000;

export function findSigner(env: Environment): string {
  const program = findOnPath('ssh-keygen', `${env.PATH}:/usr/bin`);
  if (program) return program;
  throw precondition(
    "ssh-keygen was not found, and signs and verifies attestations; install OpenSSH's client",
  );
}

const sshKeygen = (args: string[], input = '') =>
  capture([findSigner(process.env), ...args], { cwd: '/', env: {}, input, timeoutMs: TIMEOUT_MS });

async function outputOf(args: string[], input?: string): Promise<string> {
  const { code, stdout, stderr } = await sshKeygen(args, input);
  if (code !== 0) throw precondition(`ssh-keygen failed: ${oneLine(stderr.replace(/@{2,}/g, ''), 300)}`);
  return stdout.toString().trim();
}

async function inScratch<T>(use: (file: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'foundry-signing-'));
  return use(join(folder, 'file')).finally(() => rm(folder, { recursive: true, force: true }));
}

async function ensureKey({ signingKey }: Home): Promise<string> {
  if (!existsSync(signingKey))
    await inScratch(async (file) => {
      await outputOf(['-q', '-t', 'ed25519', '-N', '', '-C', '', '-f', file]);
      createFile(signingKey, readFileSync(file));
    });
  return signingKey;
}

/** The home's line for a file of allowed signers. */
export const allowedSignerLine = async (home: Home, name: string) =>
  `${name} namespaces="${NAMESPACE}" ${await outputOf(['-y', '-P', '', '-f', await ensureKey(home)])}`;

/** Adds the home's signature. Work landed before attestations were signed, so a machine that cannot sign still lands it. */
export async function signed<Claims extends object>(
  { home, logger }: { home: Home; logger: Logger },
  claims: Claims,
): Promise<Claims & { signature?: string[] }> {
  try {
    const args = ['-Y', 'sign', '-n', NAMESPACE, '-f', await ensureKey(home)];
    return { ...claims, signature: (await outputOf(args, canonicalJson(claims))).split('\n').slice(1, -1) };
  } catch (error) {
    logger.warn({}, `an attestation goes unsigned: ${messageOf(error)}`);
    return claims;
  }
}

/** Who signed an attestation. Without a file of allowed signers, an unsigned one has no such finding. */
export async function signerFinding(
  claims: JsonObject,
  allowedSigners?: string,
): Promise<Finding | undefined> {
  const lines = listAt(claims, 'signature');
  if (lines.length === 0)
    return allowedSigners ? finding('signer', false, '', 'it is not signed') : undefined;
  if (!allowedSigners && !findOnPath('ssh-keygen', `${process.env.PATH}:/usr/bin`))
    return { claim: 'signer', status: 'unchecked', detail: 'ssh-keygen was not found' };
  return inScratch(async (file) => {
    writeFileSync(file, [BEGIN, ...lines, END, ''].join('\n'));
    const text = canonicalJson({ ...claims, signature: undefined });
    const ask = (...args: string[]) => sshKeygen(['-Y', ...args, '-s', file], text);
    const intact = await ask('check-novalidate', '-n', NAMESPACE);
    const key = /SHA256:\S+/.exec(intact.stdout.toString())?.[0];
    if (intact.code !== 0)
      return finding('signer', false, '', 'the attestation was altered after it was signed');
    if (!allowedSigners)
      return {
        claim: 'signer',
        status: 'unchecked',
        detail: `signed by ${key}; --allowed-signers says whose that is`,
      };
    // ssh-keygen would take a byte order mark or a carriage return for a part of a name or a key.
    const signers = `${file}-signers`;
    writeFileSync(signers, decodeText(allowedSigners, readFileSync(allowedSigners)).replaceAll('\r', ''));
    const names = (await ask('find-principals', '-f', signers)).stdout.toString().match(/\S+/g) ?? [];
    for (const name of names)
      if ((await ask('verify', '-n', NAMESPACE, '-f', signers, '-I', name)).code === 0)
        return finding('signer', true, `signed by ${name}`, '');
    return finding('signer', false, '', `${key} is not among the allowed signers`);
  });
}
