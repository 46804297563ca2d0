import { type FoundryEvent, newRootEvent } from '#domain/events/event';
import type { WorkItem } from '#domain/work-items/work-item';
import { resolveHome } from '#stores/home';
import { openStores } from '#stores/stores';
import { scratchFolder } from './scratch';

export const NOW = Date.parse('2030-01-15T12:00:00Z');

export const anEvent = (fields: Partial<FoundryEvent> = {}): FoundryEvent => ({
  ...newRootEvent({ event_type: 'something_happened', project: 'kiln', payload: {} }, NOW),
  ...fields,
});

const ROOT = anEvent({ event_type: 'execution_requested', payload: { prompt: 'Fix it' } });

export const anItem = (id: string, fields: Partial<WorkItem> = {}): WorkItem => ({
  id,
  project: 'kiln',
  objective: 'Fix it',
  kind: 'task',
  lane: 'interactive',
  origin: 'test',
  submitted_at: '2030-01-15T10:00:00Z',
  state: 'queued',
  reason: 'ready',
  pending_root: ROOT,
  ...fields,
});

/** Real stores in a temporary home. Opening the same home again is like a second process. */
export function testStores(home = resolveHome({ FOUNDRY_HOME: scratchFolder() })) {
  const warnings: string[] = [];
  const warn = (_fields: object, message: string) => void warnings.push(message);
  const logger = { info: () => {}, warn, error: warn };
  return { ...openStores(home, logger), logger, env: {}, warnings };
}
