import type { FlowAttestation } from '#domain/flows/attestation';
import { validatorGates } from '#domain/flows/validation';
import type { Gate } from '#domain/gates/gate';
import { configAt } from '#host/flows/attest-branch';
import type { Task } from '../tasks/task';

/** Once trunk has come into the work, it is held to the validators again, as that tree defines them. */
export async function validatorsFor(
  task: Task,
  flow: FlowAttestation | undefined,
  commit: string,
): Promise<Gate[]> {
  if (!flow) return [];
  const { git } = await task.mirror();
  const [tree, quenched] = await git.objectsOf([
    `${commit}^{tree}`,
    `${flow.work_branch_archive?.tip_sha}^{tree}`,
  ]);
  const cycles = `${flow.governance.cycles[0]?.commit}..${flow.work_branch_archive?.tip_sha}`;
  const hasMerged = Boolean(await git.ask(['rev-list', '-1', '--first-parent', '--merges', cycles]));
  if (tree === quenched && !hasMerged) return [];
  return validatorGates(
    (await configAt(git, commit)).config,
    flow.contract.expected_output_types,
    await git.list(['ls-tree', '-r', '-z', '--name-only', commit]),
    flow.overrides.map(({ tag }) => tag),
  );
}

/** A run that has no workspace has read no config. */
export async function configWarningsOf(task: Task): Promise<string[]> {
  const commit = task.prepared?.start_commit;
  return commit === undefined ? [] : (await configAt((await task.mirror()).git, commit)).warnings;
}
