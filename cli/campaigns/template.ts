/** A definition to start from. Its blank mission keeps it from being added unread. */
export const definitionTemplate = (name: string, project: string, owner: string) => `{
  "name": ${JSON.stringify(name)},
  "project": ${JSON.stringify(project)},

  // To work in several repositories, list the others. With "max_parallel" in the budget, independent steps run side by side.
  // "projects": ["web", "billing"],

  // The outcome that you want, not a list of steps. Each cycle derives one task from it.
  "mission": "",

  // The campaign is complete when all of these hold on trunk.
  "done_evidence": [
    // A command that must exit 0. It fails outright while one of its artifacts is absent.
    { "kind": "gate", "command": "npm test", "artifacts": [] },
    // A statement that an agent judges.
    { "kind": "review", "statement": "The README describes the new behaviour" }
  ],

  // It stops and asks you when any of these is reached. Add "max_tokens" for an agent that reports no cost.
  "budget": { "max_cycles": 6, "max_usd": 20, "max_stalled_cycles": 3 },

  // Files in the repository to read before each cycle.
  "context_paths": [],

  // Other reasons to stop and ask, in your own words.
  "escalation": ["A public interface would have to change"],

  // Who answers for it. Without this it does not run.
  "authorized_by": ${JSON.stringify(owner)}
}
`;
