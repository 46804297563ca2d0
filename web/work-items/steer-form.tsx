import type { WorkItem } from '#proto/foundry';
import { call, ORIGIN } from '../api/calls';
import { readDraft, unsentWordsAbout, writeDraft } from '../api/drafts';
import { fingerprintOf } from '../api/fingerprint';
import { ActionForm, type Fields, Submit } from '../parts/form';
import { Prose } from '../parts/text';

/** Its key is its place among the item's messages. A repeat after a lost answer keeps that place, and is heard once. */
export async function tellAgent({ id, messages, state }: WorkItem, text: string): Promise<string> {
  const unanswered = `unanswered message to ${id}`;
  const last = readDraft<{ text: string; place: number }>(unanswered);
  const place = last?.text === text ? last.place : messages.length;
  writeDraft(unanswered, { text, place });
  await call('sayToWorkItem', {
    id,
    text,
    operator_origin: ORIGIN,
    idempotency_key: `${ORIGIN}-${place}-${fingerprintOf(text)}`,
  });
  writeDraft(unanswered, undefined);
  return state === 'running'
    ? 'The agent is interrupted for your message.'
    : 'The agent gets your message when it starts.';
}

export function SteerForm({ item }: { item: WorkItem }) {
  const draft = `message to ${item.id}`;
  if (!item.commands.includes('say'))
    return unsentWordsAbout(draft).map((words) => (
      <Prose key={words} className="banner" text={`Its agent had finished before you sent this: ${words}`} />
    ));
  return (
    <ActionForm draft={draft} act={(field: Fields) => tellAgent(item, field('words'))}>
      <div className="actions composer">
        <textarea
          name="words"
          rows={1}
          required
          aria-label="A message for the agent"
          placeholder="A message for the agent"
          aria-keyshortcuts="r"
        />
        <Submit className="primary" shortcut="s">
          Send
        </Submit>
      </div>
    </ActionForm>
  );
}
