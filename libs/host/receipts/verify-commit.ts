import { notFound, precondition } from '#domain/errors';
import type { FlowAttestation } from '#domain/flows/attestation';
import { isObject } from '#domain/json';
import {
  type Attestation,
  blockIn,
  type Finding,
  parseAttestation,
  verifyAttestation,
} from '#domain/receipts/attestation';
import { shortCommit } from '#domain/text';
import { flowFindings } from '../flows/verify-flow';
import { gatesAt } from '../gates/gate-config';
import { Git } from '../git/git';
import { assertRepository } from '../git/trunk';

export interface Verification {
  commit: string;
  verified: boolean;
  findings: Finding[];
  attestation: Attestation;
}

/** The same for a commit that may attest a task, a flow, or a flow that a worker landed as a task. */
export async function verifyAnyCommit(path: string, revision: string) {
  const git = new Git(path, { GIT_NO_REPLACE_OBJECTS: '1' });
  const commit = await git.commitOf(revision);
  const { claims } = (commit && blockIn(await git.run(['cat-file', 'commit', commit]))) || {};
  if (!commit || !isObject(claims) || !('contract' in claims)) return verifyCommit(path, revision);
  const task = 'item' in claims ? await verifyCommit(path, commit) : undefined;
  const findings = [
    ...(task?.findings ?? []),
    ...(await flowFindings(git, commit, claims as FlowAttestation)),
  ];
  return {
    commit,
    verified: findings.every(({ status }) => status !== 'failed'),
    findings,
    attestation: claims,
  };
}

/** Checks a landed commit's attestation against the repository, and nothing else. */
export async function verifyCommit(path: string, revision: string): Promise<Verification> {
  // A replacement ref could otherwise show us another commit than the one that was named.
  const git = new Git(path, { GIT_NO_REPLACE_OBJECTS: '1' });
  await assertRepository(git);
  const commit = await git.commitOf(revision);
  if (commit === undefined)
    throw notFound(`"${revision}" is no commit in ${path}; name one that \`git log\` shows`);
  const raw = await git.run(['cat-file', 'commit', commit]);
  const [headers = '', message] = [raw.slice(0, raw.indexOf('\n\n')), raw.slice(raw.indexOf('\n\n') + 2)];
  const attestation = parseAttestation(message);
  if (!attestation) {
    throw precondition(
      `${shortCommit(commit)} has no Foundry attestation; \`git log --grep=Foundry-Receipt\` lists commits that do`,
    );
  }
  const header = (name: string) =>
    [...headers.matchAll(new RegExp(`^${name} (\\w+)$`, 'gm'))].flatMap(([, id]) => id ?? []);
  const gatesCommit = await git.commitOf(attestation.gates.commit);
  const inHistory =
    gatesCommit !== undefined && gatesCommit !== commit && (await git.isAncestor(gatesCommit, commit));
  const findings = verifyAttestation(attestation, {
    tree: header('tree').join(),
    parents: header('parent'),
    message,
    definedGates: inHistory ? await gatesAt(git, gatesCommit) : undefined,
  });
  return { commit, verified: findings.every(({ status }) => status !== 'failed'), findings, attestation };
}
