import { paragraphs } from '#domain/markdown';
import { plural } from '#domain/text';
import type { ResultOf } from '#operations/memory/calls';
import { ago } from '../output/format';
import { fields, recordTable, section, table } from '../output/table';
import { colors, indent, plainLine } from '../output/terminal';

export const describeLoops = (loops: ResultOf<'get_open_loops'>) =>
  recordTable(
    loops.map((loop) => ({
      ID: loop.id,
      OPENED: ago(loop.created_at),
      OWNER: loop.owner ?? '',
      LANE: loop.lane ?? '',
      LOOP: loop.description,
    })),
  ) || 'No open loops.';

export const describeDecisions = (decisions: ResultOf<'get_decisions'>) =>
  recordTable(
    decisions.map(({ id, status, statement }) => ({ ID: id, STATUS: status, DECISION: statement })),
  ) || 'No live decisions.';

export const describeTraps = (traps: ResultOf<'get_known_traps'>) =>
  traps
    .map(
      ({
        decision_id,
        outcome,
        severity,
        statement,
        corrected_rule,
        reason,
        recurrence_guard,
        evidence_refs,
      }) => {
        const lesson = fields({
          Instead: corrected_rule ?? undefined,
          Why: reason ?? undefined,
          Guard: recurrence_guard ?? undefined,
          Evidence: evidence_refs.join(', ') || "the operator's word",
        });
        return `${plainLine(`${decision_id}  ${outcome}${severity ? ` (${severity})` : ''}: ${statement}`)}\n${indent(lesson, 2)}`;
      },
    )
    .join('\n') || 'No known traps.';

export const describeFindings = (findings: ResultOf<'list_findings'>) =>
  recordTable(
    findings.map((each) => ({
      ID: each.finding_id,
      CLASS: each.finding_class,
      STATUS: each.status,
      SEVERITY: each.severity,
      FINDING: each.statement,
    })),
  ) || 'No findings.';

export function describeState(state: ResultOf<'get_project_state'>): string {
  const part = (title: string, list: keyof typeof state, shown: readonly unknown[], text: string) => {
    const total = state.totals[list] ?? shown.length;
    return (
      total > 0 && section(`${title} (${shown.length < total ? `${shown.length} of ${total}` : total})`, text)
    );
  };
  const { known_traps, open_loops, decisions, confirmed_gaps, confirmed_caveats, recent_verifications } =
    state;
  const verifications = table(
    recent_verifications.map(({ ref, occurred_at, summary }) => [ref, ago(occurred_at), summary]),
  );
  return paragraphs(
    fields({
      Project: state.project_key + (state.strict ? ' (strict)' : ''),
      Objective: state.objective ?? undefined,
      'Last session':
        state.last_session_summary !== null &&
        `${state.last_session_summary} (${ago(state.last_session_ended ?? '')})`,
    }),
    part('Known traps', 'known_traps', known_traps, describeTraps(known_traps)),
    part('Open loops', 'open_loops', open_loops, describeLoops(open_loops)),
    part('Decisions', 'decisions', decisions, describeDecisions(decisions)),
    part('Confirmed gaps', 'confirmed_gaps', confirmed_gaps, describeFindings(confirmed_gaps)),
    part('Confirmed caveats', 'confirmed_caveats', confirmed_caveats, describeFindings(confirmed_caveats)),
    part('Recent verifications', 'recent_verifications', recent_verifications, verifications),
  );
}

export const describeHits = (hits: ResultOf<'search_memory'>) =>
  hits
    .map(({ kind, ref_id, project_key, status, snippet }) => {
      const marked = plainLine(snippet).replace(/\[match\](.*?)\[\/match\]/g, (_all, word: string) =>
        colors.bold(word),
      );
      return `${colors.dim(`${project_key}  ${kind}  ${ref_id}${status ? `  ${status}` : ''}`)}\n  ${marked}`;
    })
    .join('\n') || 'Nothing holds any of those words.';

export const onGrounds = (grade: string | null) =>
  grade ? `on ${grade} evidence` : "on the operator's word";

export function describeLogged(logged: ResultOf<'log_agent_event'>): string {
  const { event_id, decision_ids, open_loop_ids, warnings } = logged;
  return [
    `Logged ${event_id}, with ${plural(decision_ids.length, 'decision')} and ${plural(open_loop_ids.length, 'loop')}.`,
    ...[...decision_ids, ...open_loop_ids].map((id) => `  ${id}`),
    ...warnings.map((warning) => plainLine(warning)),
  ].join('\n');
}
