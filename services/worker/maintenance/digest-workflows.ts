import { join } from 'node:path';
import { totalSpend } from '#domain/agents/cost';
import { messageOf } from '#domain/errors';
import type { Observation } from '#domain/events/catalogue';
import type { LogOffsets } from '#domain/events/event';
import { textAt } from '#domain/json';
import { spendLines } from '#domain/maintenance/reports';
import { describeScan } from '#domain/maintenance/scanners';
import { oneLine, plural } from '#domain/text';
import { timestamp } from '#domain/time';
import { isOpen } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { announce, type Step } from '#operations/engine/step';
import { defineWorkflow } from '#operations/engine/workflow';
import { recordsSince } from '#operations/spend/spend';
import { readStore, writeStore } from '#stores/files/json-store';
import { endWith, failsWith } from '../engine/endings';
import type { ItemRun } from '../engine/item-run';
import { projectsOf, writeReport } from './report-file';
import { scanProject } from './scan';

const DAY_MS = 86_400_000;

interface DigestKind {
  name: string;
  title: string;
  folder: 'digests' | 'opsDigests' | 'supplyChain';
  observed: 'commits_observed' | 'ops_observed' | 'supply_chain_scanned';
  completed: 'commit_digest_completed' | 'ops_digest_completed' | 'supply_chain_scan_completed';
  observe(this: void, run: ItemRun, step: Step): Promise<Observation>;
}

const markOf = (folder: string) => join(folder, '.last-digest.json');

/** Gathers facts, and writes them to a dated file. No agent takes part. */
const digestWorkflow = ({ name, title, folder, observed, completed, observe }: DigestKind) =>
  defineWorkflow({ name, version: 2, onFailure: failsWith(completed) }, async (run) => {
    const {
      sections,
      summary,
      skipped = false,
      mark,
    } = await run.step({ name: `Observe ${title}` }, async (step) => {
      const observation = await observe(run, step);
      return { ...announce(observed, observation), summary: observation.summary };
    });
    const dryRun = () => endWith(completed, { success: true, summary: 'dry run: no file was written' });
    return run.step({ name: `Write ${title}`, dryRun }, async () => {
      const digest_path = skipped ? undefined : writeReport(run, run.context.home[folder], title, sections);
      if (mark) writeStore(markOf(run.context.home[folder]), { version: 1, ...mark });
      const account = digest_path ? `${summary}; see ${digest_path}` : summary;
      return endWith(completed, { success: true, summary: account, digest_path, skipped });
    });
  });

async function observeCommits(run: ItemRun): Promise<Observation> {
  const since = timestamp(Date.parse(run.root.occurred_at) - DAY_MS);
  const sections = [];
  let count = 0;
  for (const { name, path, branch } of projectsOf(run)) {
    const args = [
      'log',
      '-z',
      '--no-merges',
      '--no-show-signature',
      `--since=${since}`,
      '--format=%h %s (%an)',
      `refs/heads/${branch}`,
      '--',
    ];
    const commits = await new Git(path).list(args).catch(messageOf);
    count += typeof commits === 'string' ? 0 : commits.length;
    sections.push({
      title: name,
      lines: typeof commits === 'string' ? [`could not be read: ${commits}`] : commits,
    });
  }
  return { sections, summary: `${plural(count, 'commit')} in 24 hours` };
}

async function observeOps({ context }: ItemRun): Promise<Observation> {
  const now = Date.now();
  const last = readStore(markOf(context.home.opsDigests), 1);
  const since = Date.parse(textAt(last, 'at') ?? '') || now - DAY_MS;
  let cursor = (last.cursor as LogOffsets | undefined) ?? { [timestamp(since).slice(0, 7)]: 0 };
  const landed: string[] = [];
  let happened = false;
  for (const { event, ...position } of context.log.read(cursor)) {
    cursor = position.cursor;
    if (event.throttle === 'dry_run' || (!last.cursor && Date.parse(event.occurred_at) < since)) continue;
    const commit =
      event.event_type === 'work_item_settled'
        ? textAt(event.payload, 'disposition', 'landed_commit')
        : undefined;
    // An item that was waiting on the task, or that it supersedes, settles with the same commit.
    if (commit && !landed.some((line) => line.endsWith(`(${commit.slice(0, 10)})`)))
      landed.push(
        `${event.project}: ${oneLine(textAt(event.payload, 'objective') ?? '', 120)} (${commit.slice(0, 10)})`,
      );
    // Housekeeping that went well, this digest included, is not news.
    const troubled = event.event_type === 'work_item_settled' && textAt(event.payload, 'state') !== 'landed';
    happened ||=
      Boolean(commit) ||
      troubled ||
      /^(campaign_(escalated|completed|cancelled)|agent_session_ended)$/.test(event.event_type);
  }
  const open = context.ledger.read((ledger) => ledger.unfinished()).filter(isOpen);
  const escalated = context.campaigns.list().filter(({ status }) => status === 'escalated');
  const waiting = [
    ...open.map(({ id, project, state, reason }) => `${project}: ${id} is ${state}: ${reason}`),
    ...escalated.map(
      ({ name, open_escalation }) => `campaign ${name} is escalated: ${open_escalation?.reason ?? ''}`,
    ),
  ];
  const sections = [
    { title: 'Landed', lines: landed },
    { title: 'Waiting on you', lines: waiting },
    { title: 'Spent', lines: spendLines(totalSpend(recordsSince(context, since))) },
  ];
  const summary = happened
    ? `${landed.length} landed, ${waiting.length} waiting on you`
    : 'skipped: nothing has happened';
  return { sections, summary, skipped: !happened, mark: { at: timestamp(now), cursor } };
}

async function observeSupplyChain(run: ItemRun, step: Step): Promise<Observation> {
  const scans = [];
  for (const [index, project] of (await step.once('projects', () => projectsOf(run))).entries()) {
    scans.push(await scanProject(run, step, `scan${index}`, project));
  }
  const findings = scans.flatMap((scan) => scan.findings).length;
  return {
    sections: [{ title: 'Projects', lines: scans.map((scan) => `${scan.project}: ${describeScan(scan)}`) }],
    summary: `${plural(findings, 'finding')}; ${scans.filter(({ scan_error }) => scan_error).length} of ${plural(scans.length, 'project')} could not be scanned`,
  };
}

export const commitDigestWorkflow = digestWorkflow({
  name: 'commit-digest',
  title: 'Commits',
  folder: 'digests',
  observed: 'commits_observed',
  completed: 'commit_digest_completed',
  observe: observeCommits,
});

export const opsDigestWorkflow = digestWorkflow({
  name: 'ops-digest',
  title: 'Operations',
  folder: 'opsDigests',
  observed: 'ops_observed',
  completed: 'ops_digest_completed',
  observe: observeOps,
});

export const supplyChainWorkflow = digestWorkflow({
  name: 'supply-chain-scan',
  title: 'Supply Chain',
  folder: 'supplyChain',
  observed: 'supply_chain_scanned',
  completed: 'supply_chain_scan_completed',
  observe: observeSupplyChain,
});
