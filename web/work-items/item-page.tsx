import { Link, useSearchParams } from 'wouter';
import { describeSpend } from '#domain/spend/describe';
import { plural } from '#domain/text';
import { Meta, Page } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Badge, CampaignLink, Prose, When } from '../parts/text';
import { ReviewLoader } from '../review/review-loader';
import { Checks } from './checks';
import { ItemButtons } from './item-buttons';
import { stateOf, titleOf } from './item-link';
import { type Lineage, makerOf, type ShownAttempt, useLineage } from './lineage';
import { Overview } from './overview';
import { SteerForm } from './steer-form';
import { Transcript } from './transcript';

const TABS = { '': 'Overview', review: 'Review', transcript: 'Transcript', checks: 'Checks' };

function AttemptChooser({ attempts, shown }: { attempts: ShownAttempt[]; shown: ShownAttempt }) {
  if (attempts.length < 2) return null;
  return (
    <nav className="attempt-chooser" aria-label="Attempts">
      {attempts.map((attempt) => (
        <Link
          key={attempt.item.id}
          href={`?attempt=${attempt.item.id}`}
          aria-current={attempt === shown ? 'true' : undefined}
        >
          {attempt.label}
        </Link>
      ))}
    </nav>
  );
}

function Tab({ lineage, tab }: { lineage: Lineage; tab: string }) {
  const [search] = useSearchParams();
  const chosen = lineage.attempts.find(({ item }) => item.id === search.get('attempt')) ?? lineage.latest;
  if (tab === 'checks') return <Checks lineage={lineage} />;
  if (tab === 'review')
    return (
      <>
        <AttemptChooser attempts={lineage.attempts} shown={chosen} />
        <ReviewLoader key={chosen.item.id} lineage={lineage} attempt={chosen} />
      </>
    );
  if (tab !== 'transcript') return <Overview lineage={lineage} />;
  const shown = makerOf(lineage, chosen);
  return (
    <>
      <AttemptChooser attempts={lineage.attempts.filter(({ item }) => !item.approved_by)} shown={shown} />
      <div className="cards">
        <Transcript key={shown.item.id} id={shown.item.id} />
        {shown.item.messages.slice(-1).map((text) => (
          <Prose key={text} className="muted" text={`You last said: ${text}`} />
        ))}
        <SteerForm item={shown.item} />
      </div>
    </>
  );
}

/** One page for all the attempts at a piece of work, whichever of them the address names. */
export function ItemPage({ id, tab: given = '' }: { id: string; tab?: string }) {
  const query = useLineage(id);
  const lineage = query.data;
  if (!lineage)
    return (
      <Page title="Work item">
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );
  const tab = given === 'diff' ? 'review' : given;
  const { item } = lineage.latest;
  const source = lineage.attempts[0]?.item.source;
  const tries = lineage.attempts.filter(({ item }) => !item.approved_by).length;
  return (
    <Page
      title={titleOf(item) || item.id}
      lead={
        <Meta
          parts={[
            <Badge key="state" of={item.undone ? 'undone' : stateOf(item)} />,
            <Link key="project" href={`/projects/${encodeURIComponent(item.project)}`}>
              {item.project}
            </Link>,
            source?.kind === 'campaign' && <CampaignLink key="campaign" name={source.ref} />,
            tries > 1 && plural(tries, 'attempt'),
            lineage.spend && describeSpend(lineage.spend),
            item.merge_queue_place !== undefined && `merge queue, place ${item.merge_queue_place}`,
            <When key="when" at={item.settled_at ?? item.started_at ?? item.submitted_at} />,
          ]}
        />
      }
      actions={!item.commands.includes('close') && <ItemButtons item={item} />}
    >
      <nav className="tabs" aria-label="Parts of the item">
        {Object.entries(TABS).map(([name, title]) => (
          <Link
            key={name}
            href={`/items/${id}${name && `/${name}`}`}
            aria-current={name === tab ? 'page' : undefined}
          >
            {title}
          </Link>
        ))}
      </nav>
      <Tab lineage={lineage} tab={tab} />
    </Page>
  );
}
