import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { type Stop, whatStopsWork } from '#domain/dashboard/stops';
import { plural } from '#domain/text';
import { timestamp } from '#domain/time';
import type { GetReportResponse } from '#proto/extensions';
import { call, useCall } from '../api/calls';
import { EscalationCard } from '../campaigns/escalation-card';
import { Cards, Columns, Page } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Sentence } from '../parts/text';
import { questionKey } from '../work-items/answers';
import { ItemCard } from './item-card';
import { lastVisit, useVisit } from './last-visit';
import { ReportFigures, ReportLists } from './report';
import { SelectionBar, useSelection } from './selection';
import { StopCard } from './stop-card';
import './inbox.css';

const PAGE_SIZE = 20;

/** Nothing until every answer is in, since a missing one could hide a stop. */
function useInbox() {
  const since = timestamp(lastVisit.useValue());
  const report = useQuery({
    queryKey: ['getReport', { since }],
    queryFn: () => call('getReport', { since }),
    placeholderData: keepPreviousData,
  });
  const status = useCall('status', { workflow_id: 'none' });
  const projects = useCall('checkProjects', {});
  const sentinels = useCall('sentinelList', {});
  const others = [status, projects, sentinels];
  const stops = whatStopsWork({
    pacing: report.data?.pacing,
    notice: status.data?.notice,
    problems: projects.data?.problems,
    sentinels: sentinels.data?.sentinels,
    unreadable: [
      sentinels.data?.problem,
      ...others.map(({ error }) => (report.error ? undefined : error?.message)),
    ],
  });
  const isWhole = report.data && others.every(({ isFetched }) => isFetched);
  return { ...report, data: isWhole ? { report: report.data, stops } : undefined };
}

interface Contents {
  report: GetReportResponse;
  stops: Stop[];
}

function headline({ report: { needs_owner, campaigns }, stops }: Contents): string {
  const count = needs_owner.length + campaigns.length;
  const sentences = [
    count > 0 && `${plural(count, 'decision')} ${count === 1 ? 'needs' : 'need'} you.`,
    stops.length > 0 && `${plural(stops.length, 'thing')} ${stops.length === 1 ? 'stops' : 'stop'} work.`,
  ];
  return sentences.filter(Boolean).join(' ') || 'Nothing needs you.';
}

function Decisions({
  report: { needs_owner, campaigns, pacing },
  stops,
  isCurrent,
}: Contents & { isCurrent: boolean }) {
  const [shown, setShown] = useState(PAGE_SIZE);
  const selection = useSelection(needs_owner);
  const allClear = isCurrent && (
    <>
      All clear. Approvals, questions and whatever stops work will wait for you here.{' '}
      <Link href="/queue">Give it a task</Link>.
    </>
  );
  return (
    <section aria-label="Needs you" className="decisions">
      <h2 className="hidden">Needs you</h2>
      {needs_owner.length > 0 && <SelectionBar selection={selection} />}
      <Cards empty={allClear}>
        {stops.map((stop) => (
          <StopCard key={`${stop.kind} ${stop.subject}`} stop={stop} pacing={pacing} />
        ))}
        {campaigns.map(({ name }) => (
          <EscalationCard key={`campaign ${name}`} name={name} />
        ))}
        {needs_owner.slice(0, shown).map((item) => (
          <ItemCard key={questionKey(item)} item={item} selection={selection} />
        ))}
      </Cards>
      {needs_owner.length > shown && (
        <button type="button" onClick={() => setShown(shown + PAGE_SIZE)}>
          Show more of {needs_owner.length}
        </button>
      )}
    </section>
  );
}

export function InboxPage() {
  useVisit();
  const inbox = useInbox();
  const lead =
    inbox.data && (inbox.error ? `This may be out of date. ${inbox.error.message}` : headline(inbox.data));
  return (
    <div className="inbox">
      <Page title="Inbox" lead={<Sentence text={lead ?? '\u00a0'} />}>
        <Loaded query={inbox}>
          {(contents) => (
            <Columns aside={<ReportLists report={contents.report} />}>
              <ReportFigures report={contents.report} />
              <Decisions {...contents} isCurrent={!inbox.error} />
            </Columns>
          )}
        </Loaded>
      </Page>
    </div>
  );
}
