export const FOUNDRY_WORK = {
  name: 'foundry-work',
  description:
    "Make a scoped change that the owner approves, and carry work across sessions with Foundry's memory. Use it when you begin or end a task, plan or build a feature, make a decision, or need evidence that work is done.",
  instructions: `# Working with Foundry

The MCP server \`foundry\` keeps what earlier agents decided, left open and got wrong. Your client may put a
prefix before the tool names below. The server's instructions give this project's \`project_key\`.

## Begin

1. Call \`start_session\` with your own name as \`agent_name\`, and keep the \`session_id\`.
2. Call \`get_project_state\`. Follow its \`decisions\`. Each of its \`known_traps\` has been tried and has failed.
3. Before you work on an open loop, take it with \`claim_open_loop\`. If another agent has it, choose another.

\`search_memory\` finds older records by words or by a file's name, and \`get_evidence\` reads what a ref points to.

## Make a scoped change

Call \`foundry_context\`. If the project is not set up, ask the owner to run \`foundry init\`. Every tool that changes
something takes the \`snapshot_revision\` of the latest context, so write your files first and read the context after.

1. If there is no required check, preview with \`foundry_setup\` and save with \`foundry_apply_setup\`. An empty project
   needs a real test script first.
2. Write a specification, and a contract that maps each criterion to required checks:
   \`{"schema_version": 1, "criteria": [{"id": "CART-001", "requirement": "…", "checks": ["test"]}]}\`.
   For a new product or an interface, add \`"preparation": {}\`. Then call \`foundry_start\`.
3. Follow \`next_action.kind\`. For a specialist's stage, call \`foundry_assignment\`, follow its role in a subagent or
   yourself, and hand in what its \`output_schema\` asks for.

| Next action | Stage | Then |
| --- | --- | --- |
| \`research\` | \`research\`, twice | \`foundry_capture_sources\`, and then \`foundry_record_research\` with quotes from the excerpts |
| \`plan\` | \`planner\` | \`foundry_save_plan\`. Without preparation, ask for this stage before the first approval if the change has several parts. |
| \`review\` | | Show the owner \`foundry_review\`, and stop until they have run \`foundry work approve\`. Never run it yourself. |
| \`design\` | \`designer\` | Preview in the real app, capture it with your browser, show the owner, and call \`foundry_record_design\` |
| \`build\` | \`builder\` | Build that task, call \`foundry_verify\`, read the result, and call \`foundry_task_done\`. If the queue has the tasks, leave them to it. |
| \`review_work\` | \`reviewer\` | Read the real diff, compare any approved views, and call \`foundry_record_review\` |
| \`verify\`, \`complete\`, \`resume\`, \`recover\` | | The tool of that name |
| \`inspect\` | | Read \`blockers\`, mend the cause, and verify |

Stop and tell the owner after three repairs that fail, or if you have no browser for a preview. Never invent a quote, an
image or a result, and never edit \`.foundry/state\`. Editing the specification, the contract, the checks or a role needs
a new approval. When the change is complete, give the owner the handoff; accepting it is up to them.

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
