// What no work may hold, whatever its checks say.

import { PROJECT_FILE } from '../gates/definitions';
import type { GateConfig } from '../gates/gate';
import { listSome } from '../text';
import { failedStandIn } from './judgement';
import type { Judgement } from './verdict';
import type { Unfit } from './work';

const DEFAULT_MAX_FILE_MB = 50;
const DEFAULT_MAX_NEW_FILES = 2000;
const MB = 1024 * 1024;
const MOST_LISTED = 20;

export interface ChangedFile {
  path: string;
  bytes: number;
  /** Unset for a new file. */
  bytesBefore?: number;
}

type Limits = Pick<GateConfig, 'max_file_mb' | 'max_new_files'>;

/** A file that trunk has at such a size already is no news. */
export function oversized(files: readonly ChangedFile[], limits: Limits): Unfit[] {
  const { max_file_mb = DEFAULT_MAX_FILE_MB, max_new_files = DEFAULT_MAX_NEW_FILES } = limits;
  const unfit = files
    .filter(({ bytes, bytesBefore = 0 }) => bytes > max_file_mb * MB && bytesBefore <= max_file_mb * MB)
    .map(({ path, bytes }): Unfit => {
      return {
        kind: 'size',
        what: `${path} of ${Math.ceil(bytes / MB)} MB, where the limit is ${max_file_mb}`,
      };
    });
  const added = files.filter(({ bytesBefore }) => bytesBefore === undefined).map(({ path }) => path);
  if (added.length <= max_new_files) return unfit;
  const what = `${added.length} new files, most of them in ${fullestFolder(added)}, where the limit is ${max_new_files}`;
  return [...unfit, { kind: 'count', what }];
}

function fullestFolder(paths: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const path of paths) {
    const top = /^[^/]+\//.exec(path)?.[0] ?? './';
    counts.set(top, (counts.get(top) ?? 0) + 1);
  }
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0] ?? './';
}

const countOf = (pattern: RegExp, text: string) => text.match(pattern)?.length ?? 0;

/** A document or a fixture may have had such lines before. */
export const addsMarkers = (before: string, after: string) =>
  [/^<{7} /gm, /^>{7} /gm].every((marker) => countOf(marker, after) > countOf(marker, before));

const ADVICE: Record<Unfit['kind'], { agent: string; owner: string }> = {
  secret: {
    agent:
      'Read a secret from the environment, and do not repeat it in your answer. A test can build a fake one as it runs.',
    owner: `if it is no secret, commit its file to "allow_secrets" in ${PROJECT_FILE}, and then foundry queue land`,
  },
  markers: {
    agent: 'Resolve the conflict, and remove its markers.',
    owner: 'land it as it is, with foundry queue land',
  },
  size: {
    agent: 'Remove the file, or have git ignore it.',
    owner: `land it with foundry queue land; "max_file_mb" in ${PROJECT_FILE} raises the limit`,
  },
  count: {
    agent: 'Dependencies and build output belong in .gitignore.',
    owner: `land it with foundry queue land; "max_new_files" in ${PROJECT_FILE} raises the limit`,
  },
};

const adviceFor = (who: 'agent' | 'owner', unfit: readonly Unfit[]) => [
  ...new Set(unfit.map(({ kind }) => ADVICE[kind][who])),
];

/** What stands for the checks, so that the work goes back to its agent. */
export function refuseContent(found: readonly Unfit[]) {
  const unfit = found.slice(0, MOST_LISTED);
  const lines = [
    'The work may not land with:',
    ...unfit.map(({ what }) => `- ${what}`),
    ...adviceFor('agent', unfit),
  ];
  return { unfit, results: [failedStandIn('content of the work', 'git diff', lines.join('\n'))] };
}

export const judgeContent = (unfit: readonly Unfit[]): Judgement => ({
  verdict: 'blocked_on_decision',
  finding: `the work holds ${listSome(
    unfit.map(({ what }) => what),
    3,
  )}`,
  options: [...adviceFor('owner', unfit), 'take it out by hand, after foundry queue checkout'],
  failure_kind: 'unfit_content',
});
