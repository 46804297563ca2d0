import { notFound, precondition } from '#domain/errors';
import {
  type Attestation,
  type Finding,
  parseAttestation,
  verifyAttestation,
} from '#domain/receipts/attestation';
import { shortCommit } from '#domain/text';
import { gatesAt } from '../gates/gate-config';
import { Git } from '../git/git';
import { assertRepository } from '../git/trunk';

export interface Verification {
  commit: string;
  verified: boolean;
  findings: Finding[];
  attestation: Attestation;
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
