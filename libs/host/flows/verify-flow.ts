import { messageOf } from '#domain/errors';
import type { FlowAttestation } from '#domain/flows/attestation';
import { canonicalJson, listAt, textAt } from '#domain/json';
import { type Finding, finding } from '#domain/receipts/attestation';
import { listSome, plural } from '#domain/text';
import type { Git } from '../git/git';
import { attestBranch, diffHash, hashesAt } from './attest-branch';

/** The outputs that a commit or tree does not hold as they were attested. */
async function alteredOutputs(git: Git, commit: string, attestation: unknown): Promise<string[]> {
  const outputs = listAt(attestation, 'outputs').map(
    (output) => [textAt(output, 'path') ?? '', textAt(output, 'sha256')] as const,
  );
  const hashes = await hashesAt(
    git,
    commit,
    outputs.map(([path]) => path),
  );
  return outputs
    .filter(([path, hash]) => hash === undefined || hashes.get(path) !== hash)
    .map(([path]) => path);
}

/** Recomputes what a commit says of its flow. */
export async function flowFindings(git: Git, commit: string, claimed: FlowAttestation): Promise<Finding[]> {
  const altered = await alteredOutputs(git, commit, claimed);
  const signed = /^gpgsig/m.test((await git.run(['cat-file', 'commit', commit])).split('\n\n')[0] ?? '');
  const trusted = signed && (await git.ask(['verify-commit', commit])) !== undefined;
  return [
    finding(
      'outputs',
      altered.length === 0,
      `${plural(listAt(claimed, 'outputs').length, 'file')} as appraised`,
      `not as appraised: ${listSome(altered)}`,
    ),
    finding(
      'diff',
      (await diffHash(git, `${commit}^`, commit).catch(() => '')) === claimed.diff_sha256,
      'it changes exactly what was attested',
      'it changes something other than was attested',
    ),
    await processFinding(git, commit, claimed),
    ...exceptionsIn(claimed),
    {
      claim: 'signature',
      status: trusted ? 'ok' : 'unchecked',
      detail: trusted
        ? 'git trusts its signature'
        : signed
          ? 'git cannot vouch for its signature here'
          : 'it is unsigned',
    },
  ];
}

/** What landed with no law's approval. It is honestly attested, so it fails nothing. */
function exceptionsIn(claimed: FlowAttestation): Finding[] {
  const overrides = listAt(claimed, 'overrides').map(
    (each) => `${textAt(each, 'tag')} in ${textAt(each, 'file')}`,
  );
  const others = listAt(claimed, 'other_changes').map(String);
  const unchecked = (claim: string, what: string, names: string[]): Finding[] =>
    names.length > 0 ? [{ claim, status: 'unchecked', detail: `${what} ${listSome(names)}` }] : [];
  return [
    ...unchecked('overrides', 'a person overruled', overrides),
    ...unchecked('others', 'no cycle made', others),
  ];
}

async function processFinding(git: Git, commit: string, claimed: FlowAttestation): Promise<Finding> {
  const archive = claimed.work_branch_archive;
  const tip = await git.commitOf(textAt(archive, 'tip_sha') ?? '');
  if (tip === undefined)
    return {
      claim: 'process',
      status: 'unchecked',
      detail: `the archive branch ${archive?.name} is not in this repository`,
    };
  try {
    const recomputed = await attestBranch(
      git,
      await git.run(['merge-base', `${commit}^`, tip]),
      tip,
      archive,
    );
    const differing = Object.entries(recomputed)
      .filter(([key, value]) => canonicalJson(value) !== canonicalJson(Reflect.get(claimed, key) ?? null))
      .map(([key]) => key);
    return finding(
      'process',
      differing.length === 0,
      `${archive?.name} records every stage of ${plural(recomputed.governance.cycles.length, 'cycle')}`,
      `the archive differs in ${listSome(differing)}`,
    );
  } catch (error) {
    return { claim: 'process', status: 'failed', detail: messageOf(error) };
  }
}
