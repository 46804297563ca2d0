export const FOUNDRY_WORK = {
  name: 'foundry-work',
  description:
    "Carry work on this project across sessions with Foundry's memory. Use it when you begin or end a task, make a decision, leave something for later, or need evidence that work is done.",
  instructions: `# Working with Foundry

The MCP server \`foundry\` keeps what earlier agents decided, left open and got wrong. Your client may put a
prefix before the tool names below. The server's instructions give this project's \`project_key\`.

## Begin

1. Call \`start_session\` with your own name as \`agent_name\`, and keep the \`session_id\`.
2. Call \`get_project_state\`. Follow its \`decisions\`. Each of its \`known_traps\` has been tried and has failed.
3. Before you work on an open loop, take it with \`claim_open_loop\`. If another agent has it, choose another.

\`search_memory\` finds older records by words or by a file's name, and \`get_evidence\` reads what a ref points to.

## Record as you go

\`log_agent_event\` takes \`event_json\`, which is a string of JSON:

\`\`\`json
{"event_type": "decision", "project_key": "shop", "session_id": "ses_…", "agent": {"name": "codex"},
 "summary": "Keep carts in SQLite", "details": {"rationale": "They must survive a restart"}}
\`\`\`

| When you | Use |
| --- | --- |
| Choose between designs | A \`decision\` event, with \`details.rationale\` |
| Leave work for later, or cannot go on | An \`open_loop\` or a \`blocker\` event |
| Finish a step | A \`checkpoint\` event |
| Notice a gap or a limitation | \`propose_finding\` |

Never record a secret: the whole write is refused.

## Close with evidence

1. Make the change, then call \`run_checks\`. It runs the project's configured checks, which can take long, and
   returns a \`receipt:\` ref.
2. Put that ref in the \`evidence_refs\` of \`mark_open_loop_resolved\`, \`resolve_finding\` or \`mark_decision_outcome\`.

To resolve or validate, the receipt must have passed and be newer than what it closes. A failed one can confirm a
finding, or show that a decision was \`incorrect\`; give a \`corrected_rule\` then, for the next agent. A refusal says
which evidence would count. Get that evidence or leave the record open, and never report a result you did not see.

## End

Call \`end_session\` with a summary of what changed, what was checked and what remains. The next agent reads it first.
`,
};
