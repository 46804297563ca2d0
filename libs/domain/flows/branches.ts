import { invalid, precondition } from '../errors';
import { lowerWithoutAccents } from '../text';

export const BRANCH_KINDS = ['config', 'work', 'dry-run'] as const;
export type BranchKind = (typeof BRANCH_KINDS)[number];

const SHAPES: Record<BranchKind, RegExp> = {
  config: /^config\/[^/]+$/,
  work: /^work\/.+$/,
  'dry-run': /^dry-run\/[^/]+\/[^/]+$/,
};

export const kindOfBranch = (branch: string) => BRANCH_KINDS.find((kind) => SHAPES[kind].test(branch));
export const parentOfDryRun = (branch: string) => `config/${branch.split('/')[1]}`;
export const flatName = (branch: string) => branch.replaceAll('/', '-');

function slugOf(what: string, text: string): string {
  const slug = lowerWithoutAccents(text)
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 60)
    .replace(/^-|-$/g, '');
  if (slug === '') throw invalid(`the ${what} has no Latin letter or digit; give one that can name a branch`);
  return slug;
}

export function newBranchName(
  kind: BranchKind,
  current: string,
  description: string,
  flowId?: string,
): string {
  const from = kindOfBranch(current);
  if (kind === 'dry-run' && from !== 'config')
    throw precondition(
      `a dry run starts from a config branch, and HEAD is ${current || 'detached'}; make one first`,
    );
  if (kind !== 'dry-run' && from !== undefined)
    throw precondition(`${current} is not finished; call foundry_git_finish, or check out the base branch`);
  if ((kind === 'config') === (flowId !== undefined))
    throw invalid(
      `a ${kind} branch ${flowId === undefined ? 'needs a' : 'takes no'} flowId; correct the call`,
    );
  const name = [flowId && slugOf('flow', flowId), slugOf('description', description)]
    .filter(Boolean)
    .join('-');
  return kind === 'dry-run' ? `dry-run/${current.slice('config/'.length)}/${name}` : `${kind}/${name}`;
}
