import { oneOf, text } from '#domain/documents/schema';
import { BRANCH_KINDS } from '#domain/flows/branches';
import { takes } from '#domain/memory/arguments';
import { verifyCommit } from '#host/receipts/verify-commit';
import { attest, finishBranch, startBranch } from '#operations/flows/branches';
import { deleteSnapshots, listSnapshots, showSnapshot, snapshotsOlderThan } from '#stores/flows/snapshots';
import type { Tool } from '../tool';
import { CONFIRM, type DefineTool, TEXT } from './flow-tool';

const FINISH = takes(
  { message: text("The commit's message, or a dry run's findings.") },
  { baseBranch: { ...TEXT, description: 'main, if left out.' }, ...CONFIRM },
);
const REF = takes({}, { ref: { ...TEXT, default: 'HEAD' } });

export const finishingTools = (tool: DefineTool): Tool[] => [
  tool(
    'git_branch',
    'any',
    'Makes and checks out a branch: config, to change foundry/; work, to run a flow; or dry-run, to try a flow from a config branch.',
    takes({ kind: oneOf(BRANCH_KINDS), description: text('A few words.') }, { flowId: TEXT }),
    startBranch,
  ),
  tool(
    'git_finish',
    'any',
    'Finishes the current branch. Config is squashed; work is attested, archived and squashed; a dry run leaves a snapshot and is discarded. Without confirm it returns the plan.',
    FINISH,
    finishBranch,
  ),
  tool(
    'attest',
    'any',
    'For work that is kept, or sent as a pull request: commits ATTEST.md, and makes a branch with the attested squash commit. foundry_git_finish needs no such call.',
    FINISH,
    attest,
  ),
  tool<{ ref?: string }>(
    'attestation_show',
    'read',
    "Returns a commit's attestation.",
    REF,
    async ({ root }, { ref = 'HEAD' }) => (await verifyCommit(root, ref)).attestation,
  ),
  tool<{ ref?: string }>(
    'attestation_verify',
    'read',
    "Recomputes a commit's attestation from the repository.",
    REF,
    ({ root }, { ref = 'HEAD' }) => verifyCommit(root, ref),
  ),
  tool('snapshot_list', 'read', "Lists dry runs' snapshots, newest first.", takes({}), ({ root }) =>
    listSnapshots(root),
  ),
  tool<{ runId: string }>(
    'snapshot_show',
    'read',
    'Sums up one snapshot.',
    takes({ runId: TEXT }),
    ({ root }, { runId }) => showSnapshot(root, runId),
  ),
  tool<{ runId: string; confirm?: boolean }>(
    'snapshot_delete',
    'any',
    'Deletes a snapshot, once confirmed.',
    takes({ runId: TEXT }, CONFIRM),
    ({ root }, { runId, confirm }) => deleteSnapshots(root, [runId], confirm),
  ),
  tool<{ olderThanDays: number; confirm?: boolean }>(
    'snapshot_prune',
    'any',
    'Deletes old snapshots, once confirmed.',
    takes({ olderThanDays: { type: 'number', minimum: 0 } }, CONFIRM),
    ({ root }, { olderThanDays, confirm }) =>
      deleteSnapshots(root, snapshotsOlderThan(root, olderThanDays), confirm),
  ),
];
