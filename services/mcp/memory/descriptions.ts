import { EVENT_TYPES } from '#domain/memory/events';
import type { AgentCallName } from '#operations/memory/calls';

const GATED =
  'It needs evidence_refs: best the receipt that run_checks returns, else an agent_event whose details.verification holds what you ran and saw. Saying so is not enough, and a refusal changes nothing.';

export const memoryInstructions = (key: string) =>
  `Foundry keeps this project's memory. Its project_key is "${key}". Begin with start_session, then read get_project_state, and heed its known_traps. As you work, record decisions and deferred work with log_agent_event, and claim a loop before you work on it. To close anything, call run_checks and cite its receipt. Finish with end_session. Never put a secret in memory.`;

export const DESCRIPTIONS: Record<AgentCallName, string> = {
  start_session:
    'Call this first, whenever you begin work on a project. Returns {session_id, project_key}; put that session_id in your events, and then read get_project_state.',
  end_session:
    'Call this last, when you stop working. Your summary is the first thing that the next agent reads. Returns {session_id, status, project_key}.',
  log_agent_event: `Call this as you work: when you decide something, reach a checkpoint, run tests, are blocked, or leave something for later. event_json is a string such as {"event_type":"checkpoint","project_key":"shop","agent":{"name":"claude_code"},"session_id":"ses_…","summary":"Carts survive a restart","details":{"decisions":["Store carts in SQLite"],"open_loops":["Expire old carts"],"files_changed":["src/cart.ts"],"verification":["npm test: 41 passed"]}}. Types: ${EVENT_TYPES.join(', ')}. A decision event records its summary, with details.rationale; open_loop and blocker open a loop. Say details.passed: false when a test failed. Returns {event_id, session_id, decisions_created, open_loops_created}, the new ids, and warnings if you restated a known trap. On {error: true, message}, correct the event and send it again.`,
  get_project_state:
    'Call this at the start of a session, and when you have lost the thread. Returns the records themselves, with nothing summarised: the objective, the last session, open loops, live decisions, known traps, confirmed gaps and caveats, and recent verifications. A list stops at 200; totals and truncated say so.',
  get_open_loops:
    'Call this to find unfinished work, or to see what is already claimed. Returns the open loops, oldest first, since what has waited longest most likely blocks something. The filters combine.',
  claim_open_loop:
    "Call this before you change any file for a loop. The first claim wins: claiming your own loop again is harmless, and claiming another's fails and names its owner. Returns {id, status, owner, lane}.",
  mark_open_loop_resolved: `Call this when the work of a loop is done. ${GATED} The evidence must be newer than the loop, must have passed, and must come from files that have changed since. Returns {id, status, resolved_at, grade}.`,
  get_decisions:
    'Call this before you make a design choice, so that you follow what was decided. Returns the live decisions (active, accepted or validated), newest first. Those that proved wrong are in get_known_traps.',
  get_decision:
    'Call this to see how one decision turned out. Returns it with its outcome, which is null if it has none.',
  mark_decision_outcome: `Call this when you learn how an earlier decision turned out. accepted and unresolved are free. incorrect and reverted make it a known trap: give a corrected_rule. For those two and for validated: ${GATED} A failed check can show that a decision was incorrect.`,
  get_known_traps:
    'Call this before you act, so that you repeat no known mistake. Returns the decisions that proved wrong, newest first, each with its corrected_rule, severity and evidence_refs.',
  propose_finding:
    'Call this when you notice a gap or a caveat. It needs no evidence, and stays out of the project state until confirm_finding. Proposing an active finding again returns it, with created: false.',
  confirm_finding: `Call this when you have shown that a proposed finding is real; it then enters the project state. ${GATED} A failed check counts here.`,
  resolve_finding: `Call this when the resolution condition of a confirmed finding is met. ${GATED} The evidence must be newer than the finding, and must have passed.`,
  dismiss_finding: `Call this when a proposed or confirmed finding turns out to be wrong or beside the point. ${GATED} The evidence must be newer than the finding and bear on it: with a receipt, say in reason which check shows it to be wrong.`,
  get_evidence:
    'Call this to see what stands behind refs (<kind>:<id>) before you rely on them. Kinds: agent_event, decision, open_loop, finding, receipt, work_item, commit. Returns {evidence, unresolved, truncated_refs}; a bad ref is listed, and fails nothing.',
  search_memory:
    'Call this to learn whether a subject or a file has come up before. Searches events, decisions, loops, findings, notes and landed work, best match first. Ask in plain words, or give an id. Records with all the words come first, and then those with some. Returns a list of {kind, ref_id, project_key, title, snippet, status}.',
};
