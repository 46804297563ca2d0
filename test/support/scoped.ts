import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { WorkContext } from '#domain/scoped/context';
import type { TestFoundry } from './foundry';
import { TestRepository } from './repository';
import { writeFiles } from './scratch';

export const SPEC = 'docs/change.md';
export const CONTRACT = 'docs/change.json';
export const CRITERIA = [
  { id: 'APP-01', requirement: 'The app is fixed.', checks: ['test'] },
  { id: 'APP-02', requirement: 'It stays fixed.', checks: ['test'] },
];
export const PLAN = {
  planner_role: 'planner',
  reviewer_role: 'quality-gate',
  tasks: [
    {
      id: 'TASK-01',
      title: 'Fix it',
      instructions: 'Write the fix.',
      role: 'backend',
      criteria: ['APP-01'],
      depends_on: [],
    },
    {
      id: 'TASK-02',
      title: 'Keep it so',
      instructions: 'Guard the fix.',
      role: 'api-tester',
      criteria: ['APP-02'],
      depends_on: ['TASK-01'],
    },
  ],
};
export const REVIEW = {
  summary: 'Read the diff and the receipt.',
  criteria: CRITERIA.map(({ id }) => ({ id, assessment: 'met', observation: 'The check covers it.' })),
  findings: [],
};

interface Options {
  /** Merged into the contract. */
  contract?: object;
  checks?: object[];
  files?: Record<string, string | Buffer>;
}

let count = 0;

/** An initialised repository with a specification and a contract. Its check is red until app.txt says "fixed". */
export class TestWorkspace {
  constructor(
    readonly foundry: TestFoundry,
    readonly repository: TestRepository,
  ) {}

  static async create(foundry: TestFoundry, options: Options = {}): Promise<TestWorkspace> {
    const { checks = [{ name: 'test', command: 'grep -q fixed app.txt' }] } = options;
    const repository = TestRepository.create(join(foundry.folder, `work${++count}`), {
      'app.txt': 'broken\n',
      'README.md': '# App\n\nPeople book a table here, most of them from a phone.\n',
      '.foundry/project.json': JSON.stringify({ checks }),
      [SPEC]: '# Fix the app\n',
      [CONTRACT]: JSON.stringify({ schema_version: 1, criteria: CRITERIA, ...options.contract }, null, 2),
      ...options.files,
    });
    const { code, stderr } = await foundry.cli(['init', '--project', repository.path]);
    if (code !== 0) throw new Error(`init failed: ${stderr}`);
    return new TestWorkspace(foundry, repository);
  }

  get path(): string {
    return this.repository.path;
  }

  read(file: string): string {
    return readFileSync(join(this.path, file), 'utf8');
  }

  write(files: Record<string, string | Buffer>): void {
    writeFiles(this.path, files);
  }

  attempt(...args: string[]) {
    return this.foundry.cli(['work', ...args], { cwd: this.path });
  }

  /** The JSON of a `foundry work` command that must succeed. */
  async work(...args: string[]) {
    const { code, stdout, stderr } = await this.attempt(...args, '--json');
    if (code !== 0) throw new Error(`work ${args[0]} failed: ${stderr}${stdout.slice(0, 600)}`);
    return JSON.parse(stdout);
  }

  /** What a command that must fail has said. */
  async refusal(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.attempt(...args);
    if (code === 0) throw new Error(`work ${args[0]} was not refused: ${stdout}`);
    return stderr + stdout;
  }

  context(): Promise<WorkContext> {
    return this.work('context');
  }

  start() {
    return this.work('start', 'change', '--spec', SPEC, '--contract', CONTRACT);
  }

  async approve() {
    return this.work('approve', '--revision', (await this.work('review')).revision);
  }

  /** The arguments that hand in a report, from a file outside the project, with a fresh snapshot. */
  async submission(command: string, report: object): Promise<string[]> {
    const file = `report${++count}.json`;
    writeFiles(this.foundry.folder, { [file]: JSON.stringify(report) });
    return [
      command,
      '--file',
      join(this.foundry.folder, file),
      '--snapshot',
      (await this.context()).snapshot_revision,
    ];
  }

  async submit(command: string, report: object) {
    return this.work(...(await this.submission(command, report)));
  }
}
