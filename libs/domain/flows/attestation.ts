import { precondition } from '../errors';
import { sha256 } from '../ids';
import { ATTESTATION_SCHEMA } from '../receipts/attestation';
import { listSome } from '../text';
import { type FlowConfig, lawsFor } from './config/config';
import { isUnresolved } from './feedback';
import { matcherOf } from './patterns';
import { baseOf } from './stages';
import {
  FEEDBACK_FILE,
  finishedStages,
  HISTORY_FILE,
  parseFeedback,
  parseHistory,
  parseWork,
  WORK_FILE,
  WORK_FILES,
} from './workfile';

/** The trailer of the commit in which a cycle was done. */
export const CYCLE_DONE = 'Foundry-Cycle-Done';
export const ATTEST_FILE = 'ATTEST.md';
/** What a work branch holds, and its base branch never gets. */
export const BRANCH_FILES = [...WORK_FILES, ATTEST_FILE];

/** The three work files, as they were when a cycle was done. */
export interface DoneCycle {
  commit: string;
  files: Record<string, string | undefined>;
}

export interface Output {
  path: string;
  status: string;
  sha256: string;
}

export type FlowAttestation = ReturnType<typeof attestationOf>;

/** Refuses a cycle whose own record does not show that it was done. */
export function readDoneCycle({ commit, files }: DoneCycle) {
  const [work, history] = [parseWork(files[WORK_FILE] ?? ''), parseHistory(files[HISTORY_FILE])];
  const { cycle, stages = [] } = work.settings;
  const feedback = parseFeedback(files[FEEDBACK_FILE]);
  const fault = [
    ...stages
      .filter((stage) => !finishedStages(history).includes(stage))
      .map((stage) => `${stage} never ran`),
    ...work.artefacts
      .filter(({ status }) => status !== 'done')
      .map(({ file, status }) => `${file} is ${status}`),
    ...feedback.filter(isUnresolved).map(({ id }) => `the feedback ${id} is unresolved`),
  ];
  if (fault.length > 0)
    throw precondition(`${cycle} cannot be attested, as ${listSome(fault)}; take it to its end`);
  return {
    commit,
    work,
    history,
    feedback,
    hashes: Object.fromEntries(WORK_FILES.map((file) => [file, sha256(files[file] ?? '')])),
  };
}

interface Facts {
  cycles: ReturnType<typeof readDoneCycle>[];
  config: FlowConfig;
  configCommit: string;
  outputs: Output[];
  /** Changes on the branch that no cycle made. */
  otherChanges: string[];
  diffSha256: string;
  archive: { name: string; tip_sha: string } | null;
}

export function attestationOf({
  cycles,
  config,
  configCommit,
  outputs,
  otherChanges,
  diffSha256,
  archive,
}: Facts) {
  const unjudged = otherChanges.filter((path) =>
    [...config.artefactTypes.values()].some(({ filePatterns }) => matcherOf(filePatterns)(path)),
  );
  if (unjudged.length > 0)
    throw precondition(
      `no finished cycle has appraised ${listSome(unjudged)}; undo that change, or have forge revise it`,
    );
  const [first] = cycles;
  const all = <T>(pick: (cycle: Facts['cycles'][number]) => readonly T[]) => [
    ...new Set(cycles.flatMap(pick)),
  ];
  const types = all(({ work }) => work.artefacts.map(({ type }) => type));
  const required_stages = all(({ work }) => work.settings.stages ?? []);
  return {
    schema: ATTESTATION_SCHEMA as typeof ATTESTATION_SCHEMA,
    request: { goal_text: first?.work.goal ?? '' },
    contract: {
      flow_id: first?.work.settings.flow ?? '',
      entry_cycle: first?.work.settings.cycle ?? '',
      required_stages,
      expected_output_types: types,
      allowed_write_scope: types.flatMap((type) => config.artefactTypes.get(type)?.filePatterns ?? []),
      required_deterministic_checks: [
        ...new Set(
          types
            .flatMap((type) => lawsFor(config, type))
            .flatMap((law) => law.validators.map(({ id }) => `${law.id}:${id}`)),
        ),
      ],
      required_human_gates: required_stages.filter((stage) => baseOf(stage) === 'human-appraise'),
    },
    governance: {
      config_commit: configCommit,
      workfile_hashes: cycles.at(-1)?.hashes ?? {},
      cycles: cycles.map(({ commit, work, hashes }) => ({
        cycle: work.settings.cycle,
        commit,
        workfile_hashes: hashes,
      })),
    },
    outputs,
    other_changes: otherChanges,
    // What a person resolved in the place of its source. A validator among these may still be failing.
    overrides: all(({ feedback }) => feedback)
      .filter(({ source, history: [last] }) => last.stage !== source)
      .map(({ id, file, tag, history: [last] }) => ({ id, file, tag, reason: last.reason ?? '' })),
    diff_sha256: diffSha256,
    process: {
      stages: cycles.flatMap(({ history }) =>
        history.map(({ stage, cycle, iteration, open_feedback, changed_files = [], route, receipt }) => ({
          stage,
          cycle,
          iteration,
          open_feedback,
          changed_files,
          route,
          receipt,
        })),
      ),
    },
    work_branch_archive: archive,
  };
}
