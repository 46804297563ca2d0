import type { WorkItem } from '#proto/foundry';
import type { Done } from '../api/actions';
import { call, ORIGIN } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { titleOf } from './item-link';

const COMMANDS = {
  hold: { label: 'Hold', name: 'holdWorkItem', done: 'Held' },
  release: { label: 'Release', name: 'releaseWorkItem', done: 'Released' },
  cancel: { label: 'Cancel', name: 'cancelWorkItem', done: 'Cancelled' },
  stop: { label: 'Stop', name: 'stopWorkItem', done: 'Stopped' },
  reopen: { label: 'Reopen', name: 'reopenWorkItem', done: 'Reopened' },
} as const;
type Command = keyof typeof COMMANDS;

const TAKEN_BACK_BY: Partial<Record<Command, Command>> = { hold: 'release', cancel: 'reopen' };

function wordsFor(command: Command, after: WorkItem | undefined): string {
  if (command !== 'stop') return COMMANDS[command].done;
  if (!after?.settled_at) return 'Asked to stop';
  if (after.state === 'landed') return 'Landed before it could be stopped';
  return after.preservation_ref ? 'Stopped, with its work kept' : COMMANDS.stop.done;
}

async function perform(command: Command, item: WorkItem): Promise<Done> {
  const answer = await call(COMMANDS[command].name, { id: item.id, operator_origin: ORIGIN });
  const opposite = TAKEN_BACK_BY[command];
  return {
    text: `${wordsFor(command, answer.item)}: ${titleOf(item)}`,
    undo: opposite && (() => perform(opposite, item)),
  };
}

/** The actions that need no words. */
export const ItemButtons = ({ item }: { item: WorkItem }) =>
  (Object.keys(COMMANDS) as Command[])
    .filter((command) => item.commands.includes(command))
    .map((command) => (
      <ActionButton
        key={command}
        label={`${COMMANDS[command].label} ${titleOf(item)}`}
        shortcut={command === 'cancel' ? 'e' : undefined}
        act={() => perform(command, item)}
      >
        {COMMANDS[command].label}
      </ActionButton>
    ));
