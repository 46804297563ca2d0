import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TestAdapter } from './adapter';
import type { TestFoundry } from './foundry';
import { writeFiles } from './scratch';

export const IDEA = 'A command that counts the words of its arguments';
export const PLAN =
  '# Plan\n\n## Acceptance criteria\n\n- [AC-01] It prints the number of words.\n- [AC-02] With none it prints 0.\n';
export const CHECKS = JSON.stringify({ checks: [{ name: 'test', command: ['node', 'count.test.js'] }] });
export const PROGRAM = "console.log(process.argv.slice(2).join(' ').split(' ').filter(Boolean).length);\n";
const testOf = (...cases: [string[], number][]) =>
  `for (const [args, count] of ${JSON.stringify(cases)})
  require('assert').equal(Number(require('child_process').execFileSync(process.execPath, ['count.js', ...args])), count);\n`;
export const FIRST_TEST = testOf([['a b', 'c'], 3]);

export const SOURCES = { sources: [{ kind: 'local', location: 'docs/product/idea.md' }] };
export const FINDINGS = {
  summary: 'It is small.',
  findings: [{ claim: 'It counts words.', source: 'S1', quote: IDEA }],
  limitations: [],
};
export const assessment = (second = 'pass') => ({
  summary: 'Read both files.',
  criteria: [
    { id: 'AC-01', status: 'pass', observation: 'Tested.', files: ['count.js', 'count.test.js'] },
    { id: 'AC-02', status: second, observation: 'The empty case.', files: ['count.js'] },
  ],
});

/** Takes the idea to a program that works. */
export const JOURNEY = {
  'Research: sources': { output: SOURCES },
  'Research: findings': { output: FINDINGS },
  'Plan: write': { files: { 'docs/specs/product.md': PLAN } },
  'Design: write': { files: { 'docs/product/design.md': '# Design\n\nAC-01 and AC-02: split at spaces.\n' } },
  'Build: tasks': {
    files: {
      'docs/product/tasks.md': '## Tasks\n\n- [TASK-01] Count the words.\n- [TASK-02] Test the empty case.\n',
      'docs/product/checks.json': JSON.stringify({ criteria: { 'AC-01': ['test'], 'AC-02': ['test'] } }),
      '.foundry/project.json': CHECKS,
    },
  },
  'Build: TASK-01': { files: { 'count.js': PROGRAM, 'count.test.js': FIRST_TEST } },
  'Build: TASK-02': { files: { 'count.test.js': testOf([['a b', 'c'], 3], [[], 0]) } },
  'Test: assess': { output: assessment() },
  'Ship: summary': { files: { 'docs/product/summary.md': '# Summary\n\nRun `node count.js a b`.\n' } },
};

let count = 0;

export class TestProduct {
  readonly slug = `words-${++count}`;
  readonly adapter: TestAdapter;
  readonly path: string;

  private constructor(
    readonly foundry: TestFoundry,
    steps: Record<string, object>,
  ) {
    this.adapter = new TestAdapter({ ...JOURNEY, ...steps });
    this.path = join(foundry.home, 'products', this.slug);
  }

  static async create(foundry: TestFoundry, steps: Record<string, object> = {}, definition?: object) {
    const product = new TestProduct(foundry, steps);
    await product.json(
      'new',
      '--idea',
      IDEA,
      '--adapter',
      'scripted',
      '--providers',
      product.adapter.registry(definition),
    );
    return product;
  }

  json = (verb: string, ...args: string[]) => this.foundry.json([verb, this.slug, ...args]);
  cli = (verb: string, ...args: string[]) => this.foundry.cli([verb, this.slug, ...args]);
  read = (path: string) => readFileSync(join(this.path, path), 'utf8');
  write = (files: Record<string, string>) => writeFiles(this.path, files);

  async approve() {
    return this.json('approve', '--revision', (await this.json('review')).revision);
  }

  /** Runs and approves until `stage` is the next to be run. */
  async reach(stage: string | null): Promise<void> {
    for (let view = await this.json('status'); view.stage !== stage; ) {
      view = view.status === 'awaiting_approval' ? await this.approve() : await this.json('run');
      if (view.success === false) throw new Error(view.message);
    }
  }
}
