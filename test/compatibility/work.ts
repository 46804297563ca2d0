// Small pieces of work that the last release and this build can both be given.
import type { WorkItem } from '#proto/foundry';
import type { TestFoundry } from '#test/foundry';
import { pageFlow } from '#test/page-flow';
import { CHECK, FIX, type ProjectOptions, TestProject } from '#test/project';
import { CONTRACT, CRITERIA, PLAN, SPEC, TestWorkspace } from '#test/scoped';
import { until } from '#test/wait';

export interface Work {
  options?: ProjectOptions;
  /** Queues its first item. */
  begin(project: TestProject, foundry: TestFoundry): Promise<unknown>;
}

/** The command, which first adds its name to the note `ran`. */
const noted = (name: string, command: string) => `echo ${name} >> $NOTES/ran; ${command}`;
const checks = [{ name: 'test', command: noted('check', CHECK.command) }];
const setup = [noted('setup', 'mkdir -p deps; touch deps/x')];

export const task = (options: ProjectOptions, payload?: object, throttle?: number): Work => ({
  options,
  begin: (project) => project.submit(payload, throttle),
});

export const emitted = (event_type: string, options?: ProjectOptions): Work => ({
  options,
  begin: ({ name }, { client }) => client.emit({ event_type, project: name, payload_json: '{}' }),
});

export const REPAIRED_TASK = task({
  files: { '.gitignore': 'deps/\n' },
  config: { setup, checks },
  execute: `if [ $TURN = 1 ]; then echo nearly > app.txt; else ${FIX}; fi`,
});

export const VALIDATION = emitted('validation_requested', {
  files: { '.gitignore': 'deps/\n', 'app.txt': 'fixed\n' },
  config: { setup, checks },
});

/** An advance that finds its gate red, a cycle, and an advance that ends the campaign. */
export const CAMPAIGN: Work = {
  options: {
    config: { checks },
    plan: `if ${CHECK.command}; then echo '{"decision":"done","reason":"It is fixed"}'
else echo '{"decision":"advance","objective":"Fix the app","reason":"It is broken"}'; fi`,
  },
  async begin({ name, notes }, { client }) {
    const command = noted('gate', CHECK.command).replace('$NOTES', notes);
    const definition = { name, project: name, mission: 'A sound app', authorized_by: 'owner' };
    await client.addCampaign({
      definition_json: JSON.stringify({ ...definition, done_evidence: [{ kind: 'gate', command }] }),
    });
    await client.advanceCampaign({ name });
  },
};

/** One cycle: a forge, a validator and an appraiser. */
export const FLOW = task(
  {
    files: { 'app.txt': 'fixed\n', ...pageFlow('true') },
    config: { checks },
    execute: "mkdir -p pages; echo '# Sums' > pages/sums.md",
    plan: `echo '{"objections":[]}'`,
  },
  { flow_run: { flow: 'page' } },
);

/** A plan of one task, approved and dispatched. */
export const SCOPED_TASK: Work = {
  options: { config: { checks } },
  async begin({ name, repository }, foundry) {
    const workspace = new TestWorkspace(foundry, repository);
    const plan = { ...PLAN, tasks: PLAN.tasks.slice(0, 1) };
    workspace.write({
      [SPEC]: '# Fix the app\n',
      [CONTRACT]: JSON.stringify({ criteria: CRITERIA.slice(0, 1), plan }),
    });
    await foundry.cli(['init', '--project', name]);
    await workspace.start();
    await workspace.approve();
    await workspace.work('dispatch');
  },
};

/** A maintenance run that waits for an iteration, which waits for a task. */
export const MAINTENANCE = emitted('project_run_started', {
  files: { 'app.txt': 'fixed\n' },
  config: { checks },
  registry: { iterate: true },
  plan: `echo '{"decision":"improve","objective":"Write a guide"}'`,
  execute: 'echo guide > guide.txt',
});

export const createProject = (foundry: TestFoundry, { options }: Work) =>
  TestProject.create(foundry, options);

/** Waits until no item is left to run. It gives up only when none has settled for a long time. */
export async function allSettled({ client }: TestFoundry): Promise<WorkItem[]> {
  for (let settled = -1; ; ) {
    const items = await until('another item settles', async () => {
      const { items } = await client.listWorkItems({});
      const count = items.filter(({ settled_at }) => settled_at).length;
      return count > settled || count === items.length ? items : undefined;
    });
    settled = items.filter(({ settled_at }) => settled_at).length;
    if (settled === items.length) return items;
  }
}
