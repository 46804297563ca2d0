import { askedAbout } from '#domain/flows/appraisal';
import type { Rulings } from '#domain/flows/request';
import type { WorkItem } from '#proto/foundry';
import { call, ORIGIN } from '../api/calls';
import { ActionForm, type Fields } from '../parts/form';
import { titleOf } from './item-link';

/** A flow that waits for a person takes rulings, and would ask again after a mere note. */
export function AppraisalForm({ item }: { item: WorkItem }) {
  const ids = askedAbout(item.reason).map(({ id }) => id);
  async function act(field: Fields) {
    const [action, text, request] = [
      field('action'),
      field('words'),
      { id: item.id, operator_origin: ORIGIN },
    ];
    if (action === 'close')
      return call('closeWorkItem', { ...request, reason: text || 'closed in the dashboard' }).then(
        () => `Closed: ${titleOf(item)}`,
      );
    if (action !== 'approve' && text === '') throw new Error('Write your feedback or your reason first.');
    const rulings: Rulings = {
      approve: true,
      ...(action === 'add' && { raised: [{ text }] }),
      ...(action === 'reject' && { reason: text, settled: ids.map((id) => ({ id, state: 'rejected' })) }),
    };
    await call('resumeWorkItem', { ...request, flow_rulings_json: JSON.stringify(rulings) });
    return `The flow goes on: ${titleOf(item)}`;
  }
  return (
    <ActionForm draft={`appraisal ${item.id}`} act={act}>
      <textarea name="words" rows={1} aria-label="Your feedback" placeholder="Your feedback" />
      <div className="actions">
        <button type="submit" className="primary" name="action" value="approve">
          Approve
        </button>
        <button type="submit" name="action" value="add">
          Ask for changes
        </button>
        {ids.length > 0 && (
          <button type="submit" name="action" value="reject">
            Reject the fixes
          </button>
        )}
        <button type="submit" name="action" value="close">
          Close
        </button>
      </div>
    </ActionForm>
  );
}
