import { join } from 'node:path';

import type { TestFoundry } from './foundry';
import { TestMcp } from './mcp';
import { TestRepository } from './repository';
import { writeFiles } from './scratch';

const SOURCES = {
  'src/app.ts': "import { add } from './sum.js';\nexport const total = add(1, 2);\n",
  'src/sum.ts': 'export const add = (a: number, b: number) => a + b;\n',
};

const LAST_ID = `ID=$(grep -o '"id":"[0-9A-Z]\\{26\\}"' "$NOTES/prompt-$FOUNDRY_ROLE-$TURN" | tail -1)`;

/** With `APPRAISE`, it takes the example flow to a deadlock. */
export const FORGE = `mkdir -p guides
case $TURN in
1) echo 'No title.' > guides/sums.md ;;
2) pause work; echo '# Sums' > guides/sums.md ;;
3) ${LAST_ID}; echo "{\\"feedback\\":[{$ID,\\"state\\":\\"wont-fix\\",\\"reason\\":\\"Everyone knows\\"}]}" ;;
*) echo '- Sums' > GUIDES.md ;;
esac`;

// Appraisers run side by side, so they go by the number of forges and not by their own turn.
export const APPRAISE = `case $(grep -c '^forge ' "$NOTES/launches") in
2) echo '{"objections":[{"file":"","law":"plain-words","text":"What is a sum?"}]}' ;;
3) ID=$(grep -ho '"id":"[0-9A-Z]\\{26\\}"' "$NOTES/prompt-forge-3" | tail -1)
   echo "{\\"objections\\":[],\\"rulings\\":[{$ID,\\"state\\":\\"rejected\\",\\"reason\\":\\"I do not\\"}]}" ;;
*) echo '{"objections":[]}' ;;
esac`;

/** Commits what `flow init` writes, with these files over it. */
export async function addExample(
  foundry: TestFoundry,
  repository: TestRepository,
  files: Record<string, string> = {},
) {
  await foundry.json(['flow', 'init', '--project', repository.path]);
  writeFiles(repository.path, files);
  if (Object.keys(files).some((path) => path.includes('/entities/')))
    await foundry.json(['graph', 'accept', '--project', repository.path]);
  repository.git('add', '--all');
  repository.git('commit', '--quiet', '--message', 'Add a flow');
  return repository.commit(SOURCES);
}

let count = 0;

/** The example flow in a repository of its own, with the test in the place of the hosting agent. */
export class HostedFlow {
  private constructor(
    readonly repository: TestRepository,
    readonly mcp: TestMcp,
  ) {}

  static async create(foundry: TestFoundry, files: Record<string, string> = {}, env = {}) {
    const path = join(foundry.folder, `hosted${++count}`);
    const repository = TestRepository.create(path);
    await addExample(foundry, repository, files);
    return new HostedFlow(repository, await TestMcp.connect(foundry, path, [], env));
  }

  async attempt(tool: string, args?: object) {
    return (await this.mcp.attempt(`foundry_${tool}`, args)).result;
  }

  async call(tool: string, args?: object) {
    const result = await this.attempt(tool, args);
    if (result?.error) throw new Error(`${tool} failed: ${JSON.stringify(result)}`);
    return result;
  }

  write(files: Record<string, string>): void {
    writeFiles(this.repository.path, files);
  }

  async start(kind = 'work'): Promise<void> {
    await this.call('git_branch', { kind, flowId: 'guide', description: 'Sums' });
    await this.cycle('write-guide');
  }

  cycle(cycle: string) {
    return this.call('workfile_create', { flow: 'guide', cycle, goal: 'Explain the sums' });
  }

  /** Begins the next stage, which must be of this kind. */
  async begin(base: string): Promise<void> {
    const next = await this.call('orchestrate');
    if (!next.stage?.startsWith(`${base}:`)) throw new Error(`expected ${base}: ${JSON.stringify(next)}`);
    await this.call('stage_begin', { stage: next.stage, cycle: next.cycle, token: next.token });
  }

  async stage(base: string, work: () => unknown = () => {}) {
    await this.begin(base);
    await work();
    return this.call('stage_end', { summary: `${base} is over` });
  }
}
