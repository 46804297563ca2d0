import { Link } from 'wouter';
import type { WorkItem } from '#proto/foundry';
import { call, ORIGIN } from '../api/calls';
import { ActionForm, AnswerFields, answerIn, type Fields } from '../parts/form';
import { Bullets, Meta } from '../parts/layout';
import { Badge, CampaignLink, costOf, OuterLink, Sentence, When } from '../parts/text';
import { AppraisalForm } from './appraisal';
import { ItemButtons } from './item-buttons';
import { ItemLink, titleOf } from './item-link';

/** Resumes an open item with a note, or closes it. */
export function OpenItemForm({ item }: { item: WorkItem }) {
  const mayResume =
    item.actions.includes('resume') &&
    !item.successor &&
    (item.kind !== 'workflow' || Boolean(item.preservation_ref));
  async function act(field: Fields) {
    const request = { id: item.id, operator_origin: ORIGIN };
    const note = answerIn(field);
    if (field('action').startsWith('close')) {
      const stop_successor = field('action') === 'close-and-stop';
      const reason = note || 'closed in the dashboard';
      const closed = await call('closeWorkItem', { ...request, reason, whole_lineage: true, stop_successor });
      const successor = !stop_successor && closed.item?.successor;
      if (successor) return `Closed: ${titleOf(item)}. ${successor} carries it on, and may still land.`;
      return `Closed: ${titleOf(item)}${item.preservation_ref ? `. Its work stays on ${item.preservation_ref}.` : ''}`;
    }
    if (note === '' && item.state === 'needs_decision')
      throw new Error('Choose or write your decision first.');
    await call('resumeWorkItem', {
      ...request,
      note: note || (item.preservation_ref || item.ci ? '' : 'Try again.'),
    });
    return `Queued again: ${titleOf(item)}`;
  }
  if (item.failure_kind === 'human_appraisal') return <AppraisalForm item={item} />;
  return (
    <ActionForm draft={`answer ${item.id}`} act={act}>
      {item.successor && (
        <p>
          <Link href={`/items/${item.successor}`}>{item.successor}</Link> carries this work on, and may land
          it.
        </p>
      )}
      <AnswerFields choices={item.options} label={mayResume ? 'A note for the agent' : 'Why you close it'} />
      <div className="actions">
        {mayResume && (
          <button type="submit" className="primary" name="action" value="resume">
            Resume
          </button>
        )}
        <ItemButtons item={item} />
        <button type="submit" name="action" value="close">
          Close
        </button>
        {item.successor && (
          <button type="submit" name="action" value="close-and-stop">
            Close, and stop that too
          </button>
        )}
        {item.pull_request && <OuterLink href={item.pull_request}>Pull request</OuterLink>}
        {item.preservation_ref && <Link href={`/items/${item.id}/diff`}>See its changes</Link>}
      </div>
    </ActionForm>
  );
}

export const OpenItemCard = ({ item }: { item: WorkItem }) => (
  <article className="card" aria-label={titleOf(item)}>
    <Meta
      parts={[
        <Badge key="state" of={item.state} />,
        item.project,
        item.source?.kind === 'campaign' && <CampaignLink key="campaign" name={item.source.ref} />,
        costOf(item.lineage_spend ?? item.spend),
        <When key="when" at={item.settled_at} />,
      ]}
    />
    <h3>
      <ItemLink item={item} />
    </h3>
    <p>
      <Sentence text={item.reason} />
    </p>
    {item.gaps.length > 0 && <Bullets of={item.gaps} />}
    <OpenItemForm item={item} />
  </article>
);
