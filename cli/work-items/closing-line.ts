import { shellWord, shortCommit } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import { colors, plainLine } from '../output/terminal';
import { landsWhen } from './standing';

const HEADINGS: Record<string, string> = {
  preserved: 'Not landed',
  needs_decision: 'Needs your decision',
  failed: 'Failed',
  cancelled: 'Cancelled',
};

const sentence = (text: string) => (/[.?!}]$/.test(text) ? text : `${text}.`);

/** What became of a settled item and what its owner can do next, in one line. */
export function closingLine(item: WorkItem): string {
  const next = nextStep(item);
  const rest = next ? ` ${plainLine(next)}` : '';
  const reason = sentence(plainLine(item.reason));
  if (item.state === 'preserved' && item.pushed_branch)
    return `${colors.green('Checked and waiting to be merged:')} ${plainLine(item.reason)}`;
  if (item.state === 'landed') return colors.green(reason.charAt(0).toUpperCase() + reason.slice(1)) + rest;
  return `${colors.red(`${HEADINGS[item.state] ?? plainLine(item.state)}:`)} ${reason}${rest}`;
}

export function nextStep(item: WorkItem): string | undefined {
  const project = shellWord(item.project);
  if (item.state === 'landed' && !item.receipt) return undefined;
  if (item.landed_commit) {
    return `Check its evidence with \`foundry attest verify ${shortCommit(item.pushed_commit ?? item.landed_commit)} --project ${project}\`.`;
  }
  const choices = item.options.length > 0 ? `Choices: ${item.options.join(' / ')}. ` : '';
  const kept = item.worktree_removed === false ? `Its worktree is kept at ${item.worktree}. ` : '';
  if (item.state === 'cancelled') return kept.trim() || undefined;
  if (item.pushed_branch)
    return `It lands when ${shellWord(item.pushed_branch)} is merged; to change it first, run \`foundry queue resume ${item.id} --note "<what to do>"\`.`;
  if (item.preservation_ref) {
    const ref = shellWord(item.preservation_ref);
    if (item.retry_at)
      return `The work is on ${ref}, and ${landsWhen(item)}; \`foundry queue close ${item.id}\` gives it up.`;
    // Another agent's turn would not help with these, and would cost money.
    if (
      item.land_blocked === 'checkout_not_ready' ||
      item.land_blocked === 'git_failed' ||
      item.failure_kind === 'gates_changed'
    ) {
      return `${kept}The work is on ${ref}; to take it as it is, run \`git merge --squash ${ref}\` on trunk and commit.`;
    }
    return `${choices}${kept}The work is on ${ref}; carry it on with \`foundry queue resume ${item.id} --note "<what to do>"\`.`;
  }
  if (item.state === 'needs_decision') {
    return item.verdict
      ? `${choices}${kept}Answer with \`foundry queue resume ${item.id} --note "<your answer>"\`.`
      : `Run it all the same with \`foundry queue release ${item.id}\`, or close it.`;
  }
  return item.spend && item.state !== 'landed'
    ? `${kept}See what the agent did with \`foundry logs ${item.id}\`.`
    : undefined;
}
