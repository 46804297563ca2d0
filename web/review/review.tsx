import 'react-diff-view/style/index.css';
import { useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import { isWritten, placeOfComment } from '#domain/dashboard/review';
import { listSome } from '#domain/text';
import { Section } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { Badge, Prose } from '../parts/text';
import { describeRound } from '../work-items/checks';
import { Reason, titleOf } from '../work-items/item-link';
import { type Lineage, makerOf, pathOf, type ShownAttempt } from '../work-items/lineage';
import { Verdict } from '../work-items/verdict';
import { changesQuery } from './changes';
import { type Comments, useComments } from './comments';
import { Decision, takesComments } from './decision';
import { Files } from './files';
import './review.css';

interface ReviewProps {
  lineage: Lineage;
  attempt: ShownAttempt;
}

function Summary({ lineage, attempt }: ReviewProps) {
  const { item, reviews, notes, rounds } = makerOf(lineage, attempt);
  const { verdict, gaps: findings, remarks = '', weakened_tests } = item;
  const review = reviews.at(-1) ?? (verdict && { verdict, findings, remarks, by_foundry: false });
  const round = attempt.rounds.at(-1) ?? rounds.at(-1);
  return (
    <div className="halves summary">
      <Section title="The work">
        <div className="card">
          {item.objective.trim() !== titleOf(item) && <Labelled label="Objective" text={item.objective} />}
          {notes.map(({ at, text }) => (
            <Labelled key={at + text} label="Your note" text={text} />
          ))}
          <Labelled
            label="The agent's account"
            text={item.account ?? (item.settled_at ? 'It gave none.' : 'None yet.')}
          />
        </div>
      </Section>
      <Section
        title="Verdict"
        note={review ? `by ${review.by_foundry ? 'Foundry' : 'the reviewer'}` : undefined}
      >
        <div className="card">
          {review ? <Verdict review={review} /> : <p className="muted">It has not been reviewed.</p>}
          {round && (
            <p>
              {!round.passed && <Badge of="failed" />}{' '}
              <Link href={pathOf(lineage, lineage.latest, 'checks')}>{describeRound(round)}</Link>
            </p>
          )}
          {weakened_tests.length > 0 && (
            <p className="banner">Its checks fail with trunk's version of {listSome(weakened_tests)}.</p>
          )}
          {attempt === lineage.latest &&
            attempt.item.land_blocked !== 'awaiting_approval' &&
            review &&
            !review.findings.includes(attempt.item.reason) && (
              <div className="muted">
                <Reason item={attempt.item} />
              </div>
            )}
        </div>
      </Section>
    </div>
  );
}

const Labelled = ({ label, text }: { label: string; text: string }) => (
  <div>
    <h3 className="label">{label}</h3>
    <Prose text={text} />
  </div>
);

/** Comments may be on files that are out of sight, or on lines that have changed since. */
const UnsentComments = ({ comments }: { comments: Comments }) => (
  <Section title="Your comments" note="not yet sent">
    <ul className="rows panel">
      {comments.all.filter(isWritten).map((comment) => (
        <li key={placeOfComment(comment) + comment.code} className="row">
          <div className="row-main">
            <code>{placeOfComment(comment)}</code>
            <Prose text={comment.text} />
          </div>
          <div className="actions">
            <button type="button" className="quiet" onClick={() => comments.remove(comment)}>
              Remove
            </button>
          </div>
        </li>
      ))}
    </ul>
  </Section>
);

export function Review({ lineage, attempt }: ReviewProps) {
  const { item } = attempt;
  const isLatest = attempt === lineage.latest;
  const changes = useQuery(changesQuery(item));
  const comments = useComments(item.id);
  const hasNoWork = changes.error?.message.includes('has no work to show');
  return (
    <div className="stack review">
      {!isLatest && (
        <p className="banner">
          This is not the latest attempt.{' '}
          <Link href={pathOf(lineage, lineage.latest, 'review')}>Review the latest</Link>.
        </p>
      )}
      <Summary lineage={lineage} attempt={attempt} />
      {hasNoWork ? (
        <Empty>It has changed no file{item.settled_at ? '' : ' yet'}.</Empty>
      ) : (
        <Loaded query={changes}>
          {(shown) => (
            <Files
              changes={shown}
              weakened={makerOf(lineage, attempt).item.weakened_tests}
              comments={isLatest && takesComments(item) ? comments : undefined}
            />
          )}
        </Loaded>
      )}
      {comments.all.some(isWritten) && <UnsentComments comments={comments} />}
      {isLatest && (
        <Decision
          item={item}
          tree={changes.isPlaceholderData ? undefined : changes.data?.tree}
          comments={comments}
          reload={changes.refetch}
        />
      )}
    </div>
  );
}
