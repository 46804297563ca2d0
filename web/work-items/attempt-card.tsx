import { useState } from 'react';
import { Link } from 'wouter';
import { describeSpend } from '#domain/spend/describe';
import { compareTimes } from '#domain/time';
import { unsentWordsAbout } from '../api/drafts';
import { Meta, Section } from '../parts/layout';
import { Badge, Prose, When } from '../parts/text';
import { questionKey } from './answers';
import { describeRound } from './checks';
import { Reason, stateOf } from './item-link';
import { isOvertaken, type Lineage, pathOf, type ShownAttempt } from './lineage';
import { Verdict } from './verdict';
import { Waterfall } from './waterfall';

function entriesOf({ item, notes, rounds, reviews }: ShownAttempt, checksPath: string) {
  return [
    ...notes.map(({ at, text }) => ({
      at,
      tone: 'decision',
      title: 'Your note',
      body: <Prose text={text} />,
    })),
    ...rounds.map((round) => ({
      at: round.at,
      tone: round.passed ? 'landed' : 'failed',
      title: <Link href={checksPath}>{describeRound(round)}</Link>,
      body: undefined,
    })),
    ...(item.approved_by ? [] : reviews).map((review) => ({
      at: review.at,
      tone: review.verdict === 'complete' ? 'landed' : '',
      title: review.by_foundry ? "Foundry's verdict" : 'Review',
      body: <Verdict review={review} />,
    })),
  ].sort((a, b) => compareTimes(a.at, b.at));
}

/** One attempt, from its owner's note to its end. */
export function AttemptCard({ lineage, attempt }: { lineage: Lineage; attempt: ShownAttempt }) {
  const { item, label, pruned } = attempt;
  const isLatest = attempt === lineage.latest;
  const [showsSteps, setShowsSteps] = useState(isLatest && !item.settled_at);
  const entries = entriesOf(attempt, pathOf(lineage, lineage.latest, 'checks'));
  // Of the latest attempt's drafts, only an answer to a question that has gone has no form to show it.
  const unsent = isLatest
    ? unsentWordsAbout(`answer ${item.id}`, item.commands.includes('close') ? questionKey(item) : '')
    : unsentWordsAbout(item.id);
  return (
    <Section title={label} note={item.spend && describeSpend(item.spend)}>
      <div className="card">
        <Meta
          parts={[
            <Badge key="state" of={isOvertaken(lineage, attempt) ? 'carried_on' : stateOf(item)} />,
            <code key="id">{item.id}</code>,
            item.approved_by && `by ${item.approved_by}`,
            <Link key="changes" href={pathOf(lineage, attempt, 'review')}>
              Its changes
            </Link>,
            !item.approved_by && (
              <Link key="transcript" href={pathOf(lineage, attempt, 'transcript')}>
                Its transcript
              </Link>
            ),
          ]}
        />
        {entries.length > 0 && (
          <ol className="timeline">
            {entries.map(({ at, tone, title, body }, place) => (
              <li key={place} className={tone}>
                <Meta parts={[<strong key="title">{title}</strong>, <When key="when" at={at} />]} />
                {body}
              </li>
            ))}
          </ol>
        )}
        {!isLatest && !isOvertaken(lineage, attempt) && (
          <p className="prose">
            <Reason item={item} />
          </p>
        )}
        {unsent.map((words) => (
          <Prose key={words} className="banner" text={`You wrote this, and did not send it: ${words}`} />
        ))}
        {pruned && (
          <p className="muted">
            Its trace has been pruned. <code>retention.json</code> sets how long traces are kept.
          </p>
        )}
        {item.started_at && !pruned && (
          <details open={showsSteps} onToggle={({ currentTarget }) => setShowsSteps(currentTarget.open)}>
            <summary>Steps</summary>
            {showsSteps && <Waterfall item={item} />}
          </details>
        )}
      </div>
    </Section>
  );
}
