import { isOneOf } from '#domain/json';
import { commandsFor, FIRST_COMMANDS } from '#domain/work-items/owner-actions';
import type { WorkItem } from '#domain/work-items/work-item';

/** The wire has the record's own field names, with its disposition flat. The encoder drops the rest. */
export const itemToWire = (item: WorkItem) => ({
  ...item,
  ...item.disposition,
  ...item.accounts,
  actions: commandsFor(item).filter((command) => isOneOf(FIRST_COMMANDS, command)),
  commands: commandsFor(item),
  messages: item.messages?.map(({ text }) => text),
  attachments: item.attachments?.map(({ name }) => name),
  undoes: item.undoes?.item,
  agents_run: item.providers_run?.agents,
  reviewers_run: item.providers_run?.reviewers,
  retry_obstacle: item.retry?.obstacle,
  pushed_branch: item.disposition?.delivery?.branch,
  pushed_commit: item.disposition?.delivery?.commit,
  pull_request: item.disposition?.delivery?.pull_request?.url,
});
