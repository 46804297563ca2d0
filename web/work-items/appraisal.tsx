import { askedAbout } from '#domain/flows/appraisal';
import type { Rulings } from '#domain/flows/request';
import type { WorkItem } from '#proto/foundry';
import type { Done } from '../api/actions';
import { call } from '../api/calls';
import { ActionForm, AnswerFields, type Fields, Submit } from '../parts/form';
import { answering, close, questionKey } from './answers';
import { titleOf } from './item-link';

/** A flow that waits for a person takes rulings, and would ask again after a mere note. */
export function AppraisalForm({ item, hasKeys }: { item: WorkItem; hasKeys: boolean }) {
  const ids = askedAbout(item.reason).map(({ id }) => id);
  const key = (letter: string) => (hasKeys ? letter : undefined);
  async function act(field: Fields): Promise<Done> {
    const [action, text, title] = [field('action'), field('words'), titleOf(item)];
    if (action === 'close') {
      const takeBack = await close(item, text);
      return { text: `Closed: ${title}`, undo: () => takeBack().then(() => `Reopened: ${title}`) };
    }
    if (action !== 'approve' && text === '') throw new Error('Write your feedback or your reason first.');
    if (action === 'approve' && text !== '')
      throw new Error('Approving would drop what you wrote. Ask for changes, or remove your feedback first.');
    const rulings: Rulings = {
      approve: true,
      ...(action === 'add' && { raised: [{ text }] }),
      ...(action === 'reject' && { reason: text, settled: ids.map((id) => ({ id, state: 'rejected' })) }),
    };
    await call('resumeWorkItem', { ...answering(item), flow_rulings_json: JSON.stringify(rulings) });
    return `The flow goes on: ${title}`;
  }
  return (
    <ActionForm draft={questionKey(item)} act={act}>
      <AnswerFields choices={[]} label="Your feedback" />
      <div className="actions">
        <Submit className="primary" action="approve" shortcut={key('a')}>
          Approve
        </Submit>
        <Submit action="add" shortcut={key('s')}>
          Ask for changes
        </Submit>
        {ids.length > 0 && <Submit action="reject">Reject the fixes</Submit>}
        <Submit action="close" shortcut={key('e')}>
          Close
        </Submit>
      </div>
    </ActionForm>
  );
}
