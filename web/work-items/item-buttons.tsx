import type { WorkItem } from '#proto/foundry';
import { call, ORIGIN } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { titleOf } from './item-link';

const BUTTONS = [
  { action: 'hold', label: 'Hold', name: 'holdWorkItem', done: 'Held' },
  { action: 'release', label: 'Release', name: 'releaseWorkItem', done: 'Released' },
  { action: 'cancel', label: 'Cancel', name: 'cancelWorkItem', done: 'Cancelled' },
  { action: 'stop', label: 'Stop', name: 'stopWorkItem', done: 'Stopped, with its work kept' },
] as const;

/** The actions that need no words. */
export const ItemButtons = ({ item }: { item: WorkItem }) =>
  BUTTONS.filter(({ action }) => item.actions.includes(action)).map(({ action, label, name, done }) => {
    const act = async () => {
      const answer = await call(name, { id: item.id, operator_origin: ORIGIN });
      return `${action === 'stop' && !answer.item?.settled_at ? 'Asked to stop' : done}: ${titleOf(item)}`;
    };
    return (
      <ActionButton key={action} label={`${label} ${titleOf(item)}`} act={act}>
        {label}
      </ActionButton>
    );
  });
