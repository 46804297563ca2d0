import { choicesOf } from '#domain/dashboard/item-wording';
import { isWritten, reviewNote } from '#domain/dashboard/review';
import { plural, shortCommit } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import type { Done } from '../api/actions';
import { call, ORIGIN } from '../api/calls';
import { readDraft } from '../api/drafts';
import { ActionForm, AnswerFields, answerIn, type Fields, Submit } from '../parts/form';
import { questionKey, reviewKey } from '../work-items/answers';
import { tellAgent } from '../work-items/steer-form';
import type { Comments } from './comments';

/** A flow that waits for a person takes rulings, which its own form gives. */
const takesNote = ({ commands, failure_kind }: WorkItem) =>
  commands.includes('resume') && failure_kind !== 'human_appraisal';

export const takesComments = (item: WorkItem) => takesNote(item) || item.commands.includes('say');

/** An answer that was begun on the item's card goes on here. */
const draftOf = (item: WorkItem) =>
  readDraft(questionKey(item)) && !readDraft(reviewKey(item)) ? questionKey(item) : reviewKey(item);

interface DecisionProps {
  item: WorkItem;
  /** The tree that the page shows. Nothing else can be approved. */
  tree: string | undefined;
  comments: Comments;
  reload(): Promise<unknown>;
}

/** Approve and land, send back, or undo: whichever the item allows. */
export function Decision({ item, tree, comments, reload }: DecisionProps) {
  const request = { id: item.id, operator_origin: ORIGIN };
  const count = comments.all.filter(isWritten).length;
  const mayLand = item.commands.includes('land') && takesNote(item) && tree !== undefined;
  const mayUndo = item.commands.includes('undo');
  if (!mayUndo && !takesComments(item)) return null;

  async function land(revision: string): Promise<Done> {
    try {
      await call('landWorkItem', { ...request, revision, as_of: item.settled_at });
    } catch (error) {
      await reload();
      throw error;
    }
    return `Approved tree ${shortCommit(revision)}. It lands once its checks pass on trunk.`;
  }

  async function undo(reason: string): Promise<Done> {
    if (reason === '') throw new Error('Write why you undo it first. Later agents are told.');
    const revert = (await call('undoWorkItem', { ...request, reason })).item;
    return { text: 'The revert lands once its checks pass.', href: `/items/${revert?.id}` };
  }

  async function act(field: Fields): Promise<Done> {
    const note = reviewNote(answerIn(field), comments.all);
    if (mayUndo) return undo(answerIn(field));
    // A choice cannot be taken back, so it does not stand in the way.
    if (field('action') === 'land' && (field('words') !== '' || count > 0))
      throw new Error(
        'Approving would drop what you wrote. Send it back, or remove your note and comments first.',
      );
    if (field('action') === 'land' && tree) return land(tree);
    if (note === '') throw new Error('Write a note, or comment on a line, first.');
    const done = takesNote(item)
      ? await call('resumeWorkItem', { ...request, note, as_of: item.settled_at }).then(
          () => 'Sent back to the agent.',
        )
      : await tellAgent(item, note);
    comments.clear();
    return done;
  }

  const send = takesNote(item) ? 'Send back' : 'Send to the agent';
  return (
    <section className="decision-bar" aria-label="Your decision">
      <ActionForm draft={mayUndo ? `undo ${item.id}` : draftOf(item)} act={act}>
        <AnswerFields
          choices={takesNote(item) ? choicesOf(item) : []}
          label={mayUndo ? 'Why you undo it' : 'A note for the agent'}
        />
        <div className="actions">
          {mayUndo && <Submit>Undo this commit</Submit>}
          {!mayUndo && (
            <Submit action="send" shortcut="s" className={mayLand && count === 0 ? undefined : 'primary'}>
              {count > 0 ? `Send ${plural(count, 'comment')}${takesNote(item) ? ' back' : ''}` : send}
            </Submit>
          )}
          {mayLand && (
            <Submit action="land" shortcut="Shift+A" className={count === 0 ? 'primary' : undefined}>
              Approve and land
            </Submit>
          )}
        </div>
      </ActionForm>
    </section>
  );
}
