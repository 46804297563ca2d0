import type { Skill } from './skills';

const definition = (settings: string, body: string) => `---\n${settings}\n---\n\n${body}\n`;

/** Each names only what those before it have made, as the tools demand. */
const CALLS: [tool: string, args: object][] = [
  ['git_branch', { kind: 'config', description: 'release notes' }],
  [
    'config_create_appraiser',
    {
      name: 'customer',
      body: definition('name: Customer', 'You use the product, and have never seen its code.'),
    },
  ],
  [
    'config_create_artefact_type',
    {
      name: 'release-note',
      body: definition(
        'file-patterns: ["releases/*.md"]\nappraisers: {count: 1, allowed: [customer]}',
        'What one release changes.',
      ),
    },
  ],
  [
    'config_add_law',
    {
      name: 'says-what-to-do',
      body: 'Each breaking change says what to do.\n\nPassing: "Rename x to y."\nFailing: "x was removed."',
      target: { kind: 'type-specific', typeId: 'release-note' },
    },
  ],
  [
    'config_create_cycle',
    {
      name: 'write-note',
      body: definition(
        'output-type: release-note\nalways-human-appraise: true',
        'Read the commits since the last tag.',
      ),
    },
  ],
  [
    'config_create_flow',
    { name: 'release', body: definition('starting-cycles: [write-note]', '## Cycles\n\n- write-note') },
  ],
];

export const WRITE_FLOW: Skill = {
  name: 'foundry-write-flow',
  description:
    'Guide a person through writing or changing a Foundry flow: its artefacts, laws, appraisers and cycles.',
  instructions: `A flow makes files that no test suite can judge, under written laws. Its files are in \`foundry/\`. Ask one question at a
time, propose an answer from what the repository shows, and write nothing that the owner has not agreed to.

## Before you begin

With no \`foundry/\` folder, the tools below are not offered. Run \`foundry flow init\`, which writes an example, and
\`foundry connect <client> --apply\` with \`claude\`, \`codex\` or \`opencode\`. Have the owner commit both and restart this client.
The tools refuse while anything outside \`foundry/\` is uncommitted. See what can be used again with \`foundry_config_appraisers\`
and \`foundry_config_laws\`; the general laws bind every new type too.

## Ask

1. **What is made, and where?** Each kind of file is an artefact type. No two types' \`file-patterns\` may overlap. If a good one
   exists, copy it to \`foundry/artefacts/<type>/example.md\` and commit that: forge follows its structure.
2. **What would make you send one back?** Each reason is one law, with a passing and a failing case.
3. **Can a script tell?** Then write one in \`foundry/tools/\`, commit it, and end the law with the block below. It prints a line of
   JSON, \`{"file", "text"}\`, for each complaint, and nothing else. Run it on a good file and on a bad one.
4. **Who reads it?** Each reader is an appraiser. Every seat (\`count\`, 3 unless given) is one agent's turn in each round.
5. **In what order?** A cycle makes one type. \`targets\` lists the cycles that follow it, and
   \`inputs: {type: all-of, artefacts: [...]}\` the types that must exist first.
6. **When do you want to be asked?** \`always-human-appraise: true\` asks at the end of the cycle. \`deadlock-human-appraise\`, which
   is on, asks when forge and an appraiser cannot agree. \`max-iterations\` (3) limits the forges. All three belong in a cycle.

\`\`\`yaml
validators:
  - id: title
    command: node foundry/tools/title-width.mjs {files}
    failure-means: the title is missing or too long
\`\`\`

## Write

Make calls like these, in this order. Of several cycles, create the last first, since \`targets\` must exist. Each call commits.

\`\`\`
${CALLS.map(([tool, args]) => `foundry_${tool} ${JSON.stringify(args)}`).join('\n')}
\`\`\`

After \`ok: false\`, mend what \`errors\` names and call again. Treat \`warnings\` alike: an unknown key does nothing, however much it
looks like a safeguard. Change a law with \`foundry_config_edit_law\`, and any other file by editing and committing it.

## Finish

1. Run \`foundry flow check\` until it says "Sound", and show the owner \`foundry flow show release\`.
2. Offer a trial with foundry-dry-run, which keeps nothing but costs the agents' turns.
3. Once the owner is content, call \`foundry_git_finish\` with a \`message\` and \`confirm: true\`, and \`baseBranch\` unless that is main.
4. Tell them how to run it: by asking you, or unattended with \`foundry flow run release --goal "…"\`.
`,
};
