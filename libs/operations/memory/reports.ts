import { text } from '#domain/documents/schema';
import {
  agent_name,
  finding_class,
  name,
  optionalText,
  project_key,
  severity,
  takes,
} from '#domain/memory/arguments';
import { type EventReport, loopsIn, parseEventReport } from '#domain/memory/events';
import { type Proposal, proposeFinding } from '#domain/memory/findings';
import { memoryKeyOf } from '#domain/memory/keys';
import { logEvent } from '#domain/memory/logging';
import { findingSummary } from '#domain/memory/state';
import { workingTree } from '#host/git/working-tree';
import type { Context } from '../context';
import { type Caller, defineCall, given, storable } from './call';

interface OfAgent {
  project_key: string;
  agent_name?: string;
}

const agentOf = (args: OfAgent) => ({ name: args.agent_name ?? String(agent_name.default) });

/** What agents tell memory. None of it needs evidence. */
export const reportCalls = {
  start_session: defineCall(takes({ project_key }, { agent_name }), async (context, args: OfAgent) => {
    const { project_key } = args;
    const agent = agentOf(args);
    const { session_id } = await record(context, {
      event_type: 'session_started',
      project_key,
      agent,
      summary: 'Session started',
    });
    return { session_id, project_key };
  }),

  end_session: defineCall(
    takes(
      {
        session_id: text('From start_session.'),
        summary: text('What was done, and what is left. The next agent reads this.'),
        project_key,
      },
      { agent_name },
    ),
    async (context, args: OfAgent & { session_id: string; summary: string }) => {
      const { project_key, session_id } = args;
      const summary = args.summary.trim();
      const logged = await record(context, {
        event_type: 'session_ended',
        project_key,
        agent: agentOf(args),
        summary,
        session_id,
      });
      return { session_id, status: logged.session_id === null ? 'orphan_end' : 'ended', project_key };
    },
  ),

  log_agent_event: defineCall(
    takes({ event_json: optionalText('One event, as a string of JSON.') }),
    async (context, { event_json }: { event_json: string }, caller) =>
      record(context, parseEventReport(event_json), caller),
  ),

  propose_finding: defineCall(
    takes(
      {
        project_key,
        finding_class,
        category: name('Free text, such as missing-evidence or known-limitation.'),
        statement: text('What is missing or limited, in one sentence.'),
        severity,
      },
      {
        impact: optionalText('What follows from it.'),
        resolution_condition: optionalText('What would show that it is over.'),
        source_session_id: optionalText('From start_session.'),
      },
    ),
    async (context, args: Proposal & { project_key: string }, caller) => {
      const proposal = storable(context, {
        finding_class: args.finding_class,
        category: args.category.trim(),
        statement: args.statement.trim(),
        severity: args.severity,
        impact: given(args.impact),
        resolution_condition: given(args.resolution_condition),
      });
      const tree = await treeOf(context, args.project_key, caller);
      const formerKeys = context.memory.formerKeys(args.project_key);
      const { finding, created } = await context.memory.change(
        args.project_key,
        { action: 'propose_finding' },
        (draft) =>
          proposeFinding(
            draft,
            { ...proposal, source_session_id: args.source_session_id, origin: [], tree },
            formerKeys,
          ),
      );
      return { ...findingSummary(finding), created };
    },
  ),
};

async function record(context: Context, report: EventReport, caller: Caller = {}) {
  const { project_key, agent, summary, details } = report;
  const clean = { ...report, ...storable(context, { agent, summary, details }) };
  const tree = loopsIn(report).length > 0 ? await treeOf(context, project_key, caller) : undefined;
  return context.memory.change(project_key, { action: report.event_type }, (draft) =>
    logEvent(draft, clean, tree),
  );
}

/** A caller who stands elsewhere is taken to speak of the registered checkout. */
async function treeOf({ registry }: Context, key: string, { tree }: Caller): Promise<string | undefined> {
  if (tree !== undefined) return tree;
  const project = registry.list().find(({ name }) => memoryKeyOf(name) === key);
  return project && workingTree(project.path).catch(() => undefined);
}
