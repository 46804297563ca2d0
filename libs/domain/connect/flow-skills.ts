const skill = (name: string, description: string, instructions: string) => ({
  name: `foundry-${name}`,
  description,
  instructions: `${instructions.trim()}\n`,
});

const STAGE = `Call \`foundry_stage_begin\` first, with the stage, cycle and token of your prompt, and stop if it answers with an error.
Call \`foundry_stage_end\` last, whatever has happened. Never edit a WORK file, and never commit.`;

const FAILED = `If a tool says that the flow has failed, tell the owner why, and stop. Once they have mended it they can ask for
\`foundry_stage_retry\`, or give the cycle up with \`foundry_workfile_delete\`.`;

const schemaChange = (name: string, description: string, steps: string) =>
  skill(
    name,
    description,
    `Work on a config branch; \`foundry_git_branch\` with the kind \`config\` makes one. A dry run must be finished first.

${steps}

Then commit \`foundry/\` and \`foundry-memory/\`. When the owner is content, \`foundry_git_finish\` squashes the branch.`,
  );

const dropping = (kind: string, preview: string) =>
  schemaChange(
    `drop-${kind}-type`,
    `Delete an ${kind} type of a Foundry graph, with its rows.`,
    `Call \`foundry_memory_drop_${kind}_type\` without \`confirm\`, and show the owner ${preview}. Call it with \`confirm: true\` only once they have said yes.`,
  );

export const FLOW_SKILLS = [
  skill(
    'flow',
    "Run one of this project's Foundry flows, from a goal to an attested commit.",
    `1. Read the flow with \`foundry_config_flow\`, and make a \`work\` branch with \`foundry_git_branch\`. To try a config that is not merged, use foundry-dry-run instead.
2. Choose the cycle whose output the goal asks for; \`startingCycles\` is only a hint. Its inputs must be on disk.
3. If \`foundry_workfile_get\` finds a cycle, ask whether to discard it or stop. Offer to resume only if its flow and cycle are the ones asked for.
4. Call \`foundry_workfile_create\` with the flow, the cycle and the goal, and follow foundry-orchestrate.
5. When it is done and the goal needs one of its \`next_cycles\`, call \`foundry_workfile_delete\`, and go back to step 4.
6. Show what was made, and ask how to finish:
   - **Squash:** \`foundry_git_finish\` with a message and \`confirm: true\`.
   - **Keep the branch:** \`foundry_attest\`, and nothing more.
   - **Pull request:** \`foundry_attest\`, push the \`attestedBranch\` and \`archiveBranch\` that it returns, and open one from the first.

${FAILED}`,
  ),
  skill(
    'orchestrate',
    'Drive one cycle of a Foundry flow to its end.',
    `Call \`foundry_orchestrate\`, act on its \`action\`, and call it again. It does the routing and the commits.

| Action | Do |
| --- | --- |
| \`dispatch\` | Give \`prompt\`, unchanged, to a fresh subagent, on \`model\` if there is one. Then pass \`lastResult: {ok: true}\`, or \`{ok: false, error}\` if it could not do the stage. |
| \`human_appraise\` | Begin the stage with the token. Show the owner the artefact and \`recent_feedback\`, and wait. Record their words with \`foundry_feedback_resolve\` and \`foundry_feedback_add\` (tag \`human\`), and end the stage. Never answer for them. |
| \`done\` | Return to foundry-flow |
| \`blocked\`, \`violation\` | Tell the owner. Go on only if it is \`recoverable\`, once its cause is mended. |

${FAILED}`,
  ),
  skill(
    'forge',
    'Write or revise the artefact of a Foundry cycle, when a prompt names the forge stage.',
    `${STAGE}

Read the goal, the laws and the input files. Write only files that match the artefact's patterns: any other change ends the cycle.
For each \`open\` or \`rejected\` item of \`foundry_feedback_list\`, change the artefact and call \`foundry_feedback_action\`. An
appraiser's item may instead be declined with \`foundry_feedback_wontfix\` and a reason. You cannot add or settle feedback.
\`foundry_memory_*\` reads the graph, and writes the types that the cycle allows.`,
  ),
  skill(
    'quench',
    'Have Foundry run the validators, when a prompt names the quench stage.',
    `${STAGE}\n\nThere is nothing to do in between. Ending the stage runs the validators, and files and settles their feedback.`,
  ),
  skill(
    'appraise',
    'Judge an artefact against its laws, when a prompt names the appraise stage.',
    `${STAGE}

Change no file. Have each appraiser of \`foundry_appraisers_select\` judge the artefact against every law, without seeing the others.
File each objection once with \`foundry_feedback_add\`, tagged \`law:<law>\`; one appraiser is enough. For each item of this stage that forge
has actioned or declined, look at the artefact, and call \`foundry_feedback_resolve\`. A rejection says what is still wrong.`,
  ),
  skill(
    'assay',
    "Fill the graph from a cycle's extractors, when a prompt names the assay stage.",
    `${STAGE}\n\nCall \`foundry_assay_run\` once, with \`assay.extractors\` from \`foundry_workfile_get\`. Write nothing yourself, and do not try again.\n\n${FAILED}`,
  ),
  skill(
    'dry-run',
    "Try a flow under a config branch's changes, keeping only a snapshot.",
    `1. On a clean config branch, call \`foundry_git_branch\` with the kind \`dry-run\`.
2. Run the flow as foundry-flow does, from its step 2 to its step 5. The config cannot be changed here.
3. Call \`foundry_git_finish\` with your findings as the message and \`confirm: true\`. The branch is discarded.
4. \`foundry_snapshot_show\` sums up what happened, and \`.snapshots/\` has the work files, the diff and the trace. Never commit those.`,
  ),
  schemaChange(
    'init-graph',
    "Turn on a Foundry project's graph.",
    'Ask whether an embeddings endpoint is running, and call `foundry_memory_init`. Without one, search matches words.',
  ),
  schemaChange(
    'add-graph-type',
    'Declare an entity type, an edge type or an extractor for a Foundry graph.',
    'Agree on the name, and on a text that tells agents what it means. Call `foundry_memory_create_entity_type`, `foundry_memory_create_edge_type` or `foundry_extractor_create`, and add the type to `memory` in the cycles that need it.',
  ),
  schemaChange(
    'rename-graph-type',
    'Rename a type of a Foundry graph.',
    "Call `foundry_memory_rename_entity_type` or `foundry_memory_rename_edge_type`. Then change the name in any extractor's script, which Foundry cannot.",
  ),
  dropping(
    'entity',
    'how many rows go, which edge types lose rows (`prune`), and which go altogether (`cascadeDrop`)',
  ),
  dropping('edge', 'how many rows go'),
  schemaChange(
    'change-embedding-model',
    "Embed a Foundry graph's entities with another model.",
    'Ask for the model, its dimensions and any new address. Its key belongs in FOUNDRY_EMBEDDINGS_API_KEY. Call `foundry_memory_change_embedding_model`, and try `foundry_memory_search`.',
  ),
];
