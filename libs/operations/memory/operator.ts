import { listOf, NONBLANK, oneOf, type Schema, text } from '#domain/documents/schema';
import { invalid } from '#domain/errors';
import {
  decision_id,
  finding_class,
  finding_id,
  loop_id,
  optionalText,
  project_key,
  takes,
} from '#domain/memory/arguments';
import { supersedeDecision } from '#domain/memory/decisions';
import { supersedeFinding } from '#domain/memory/findings';
import { releaseLoop } from '#domain/memory/loops';
import {
  FINDING_STATUSES,
  type MemoryProject,
  PROJECT_ID,
  RECORD_KINDS,
  type RecordKind,
} from '#domain/memory/records';
import { decisionSummary, findingSummary, loopSummary, projectSummary } from '#domain/memory/state';
import { projectOf } from '#domain/memory/view';
import { type Receipt, receiptIdOf } from '#domain/receipts/receipt';
import { defineCall, given, holderOf, type OfProject, readProject, storable, unknownProject } from './call';
import { renameMemory } from './ownership';
import { findingMove, loopResolution, outcomeMarking } from './transitions';

const RECORDS_A_PAGE_BYTES = 2 * 1024 * 1024;

const RECEIPT: Schema = {
  ...takes({
    id: NONBLANK,
    project: NONBLANK,
    tree: NONBLANK,
    created_at: NONBLANK,
    checks: listOf({ type: 'object' }),
  }),
  additionalProperties: {},
};

/** The operator's calls. The MCP server offers none of them as a tool. */
export const operatorCalls = {
  override_loop_resolution: loopResolution('operator'),
  override_decision_outcome: outcomeMarking('operator'),
  override_finding_confirmation: findingMove('confirm', 'operator'),
  override_finding_resolution: findingMove('resolve', 'operator'),
  override_finding_dismissal: findingMove('dismiss', 'operator'),

  release_loop: defineCall(takes({ loop_id }), async (context, args: { loop_id: string }) => {
    const key = await holderOf(context, 'open_loop', args.loop_id);
    return loopSummary(
      key,
      await context.memory.change(key, { action: 'release_loop' }, (draft) =>
        releaseLoop(draft, args.loop_id),
      ),
    );
  }),

  supersede_decision: defineCall(
    takes({ decision_id, by: decision_id }),
    async (context, args: { decision_id: string; by: string }) => {
      const key = await holderOf(context, 'decision', args.decision_id);
      return context.memory.change(key, { action: 'supersede_decision' }, (draft) =>
        decisionSummary(supersedeDecision(draft, args.decision_id, args.by)),
      );
    },
  ),

  supersede_finding: defineCall(
    takes({ finding_id, by: finding_id }),
    async (context, args: { finding_id: string; by: string }) => {
      const key = await holderOf(context, 'finding', args.finding_id);
      return context.memory.change(key, { action: 'supersede_finding' }, (draft) =>
        findingSummary(supersedeFinding(draft, args.finding_id, args.by)),
      );
    },
  ),

  list_findings: defineCall(
    takes({ project_key }, { finding_class, status: oneOf(FINDING_STATUSES) }),
    (
      context,
      { project_key, finding_class, status }: OfProject & { finding_class?: string; status?: string },
    ) =>
      readProject(context, project_key, (view) =>
        view
          .all('finding')
          .filter((finding) => finding.finding_class === (finding_class ?? finding.finding_class))
          .filter((finding) => finding.status === (status ?? finding.status))
          .reverse()
          .map(findingSummary),
      ),
  ),

  list_keys: defineCall(takes({}), async ({ memory }, _args: object) => memory.keys()),

  list_projects: defineCall(takes({}), async (context, _args: object) => {
    const projects = [];
    for (const key of context.memory.keys()) {
      const counted = await context.memory.read(key, (view) => {
        const project = projectOf(view);
        const counts = {
          open_loops: view.count('open_loops'),
          decisions: view.count('decisions'),
          known_traps: view.count('known_traps'),
        };
        return project && { ...projectSummary(key, project), ...counts };
      });
      if (counted) projects.push(counted);
    }
    return projects;
  }),

  set_project: defineCall(
    takes(
      { project_key },
      {
        objective: optionalText('What the project is for.'),
        strict: { type: 'boolean' },
        create: { type: 'boolean' },
      },
    ),
    (
      context,
      {
        project_key: key,
        objective,
        strict,
        create,
      }: OfProject & { objective?: string; strict?: boolean; create?: boolean },
    ) => {
      const changes = storable(context, {
        ...(objective !== undefined && { objective: given(objective) }),
        ...(strict !== undefined && { strict }),
      });
      if (!create && !context.memory.has(key)) throw unknownProject(context, key);
      return context.memory.change(key, { action: 'set_project' }, (draft) => {
        const project = projectOf(draft.view) ?? { kind: 'project', id: PROJECT_ID, ...draft.moment };
        return projectSummary(key, draft.put<MemoryProject>({ ...project, ...changes }));
      });
    },
  ),

  rename_project: defineCall(
    takes({ from: project_key, name: text("The project's new name.") }),
    async (context, { from, name }: { from: string; name: string }) => ({
      from,
      project_key: await renameMemory(context, from, name),
    }),
  ),

  add_note: defineCall(
    takes({ project_key, text: text('The note.') }),
    (context, args: OfProject & { text: string }) => {
      const { text } = storable(context, { text: args.text.trim() });
      return context.memory.change(args.project_key, { action: 'add_note' }, (draft) => {
        const { id, created_at } = draft.put({ kind: 'note', ...draft.stamp('note'), text });
        return { id, project_key: args.project_key, text, created_at };
      });
    },
  ),

  /** Every record of a kind, oldest first, in pages that fit a gRPC message. */
  list_records: defineCall(
    takes({ project_key, kind: oneOf(RECORD_KINDS) }, { skip: { type: 'integer', minimum: 0 } }),
    (context, { project_key, kind, skip = 0 }: OfProject & { kind: RecordKind; skip?: number }) =>
      readProject(context, project_key, (view) => view.page(kind, skip, RECORDS_A_PAGE_BYTES)),
  ),

  reindex: defineCall(takes({ project_key }), async (context, { project_key }: OfProject) => {
    if (!context.memory.has(project_key)) throw unknownProject(context, project_key);
    return { project_key, entries: await context.memory.reindex(project_key) };
  }),

  /** Whole entries, with the checks that stand in for a trunk that defines none. */
  list_registered: defineCall(takes({}), async ({ registry }, _args: object) => registry.list()),

  /** For checks that ran beside a checkout which this home's machine may not have. */
  keep_receipt: defineCall(
    takes({ receipt: RECEIPT }),
    async (context, { receipt }: { receipt: Receipt }) => {
      if (receiptIdOf(receipt) !== receipt.id)
        throw invalid('the receipt does not match its id; run the checks again');
      context.receipts.save(receipt, []);
      return { ref: `receipt:${receipt.id}` };
    },
  ),
};
