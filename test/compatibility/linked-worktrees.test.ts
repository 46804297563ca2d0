// The last release ran everything in linked worktrees. Here it begins runs, is shut down under them, and this build goes on.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { APPRAISE, addExample, FORGE } from '#test/flows';
import { TestFoundry } from '#test/foundry';
import { inCheckout, RELEASED } from '#test/processes';
import { CHECK, FIX, type ProjectOptions, TestProject, verdict } from '#test/project';
import { TestRepository } from '#test/repository';
import { scratchFolder, writeFiles } from '#test/scratch';

const PAUSE = '$NOTES/pause work';
const COMPLETE = verdict({ verdict: 'complete' });
const checking = (command: string) => [{ name: 'test', command: `echo check >> $NOTES/ran; ${command}` }];
const EDITS = `echo a > a.txt; git add a.txt; git commit -qm "Add a"; echo b > b.log; git add -f b.log; ${FIX}`;
const FILES = { '.gitignore': '*.log\ndeps/\n.env\n' };
const SETUP = {
  copy: ['.env'],
  setup: ['echo setup >> $NOTES/ran; mkdir -p deps; touch deps/x made'],
  checks: checking(`test -e deps/x && test -e made && test -e .env && ${CHECK.command}`),
};

interface Case extends ProjectOptions {
  hook?: string;
  ran?: string;
  launches?: string[];
}

const CASES: Record<string, Case> = {
  setup: { config: { ...SETUP, setup: [...SETUP.setup, PAUSE] } },
  "the agent's turn": { execute: `${EDITS}; pause work` },
  'a turn that ends in a rebase': {
    execute: `if [ $TURN = 1 ]; then ${EDITS}; git commit -qam Rest
      GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -i main; pause work; else git rebase --continue; fi`,
    launches: ['execute', 'execute', 'review'],
  },
  'a commit hook': { hook: `echo hook >> $NOTES/ran; ${PAUSE}`, ran: 'setup hook check' },
  'a check': { config: { ...SETUP, checks: checking(`${PAUSE}; ${CHECK.command}`) } },
  'the trial of a red check on trunk': {
    config: { ...SETUP, checks: checking(`test -e a.txt || ${PAUSE}; ${CHECK.command}`) },
    execute: `if [ $TURN = 1 ]; then ${EDITS}; echo no > app.txt; else ${FIX}; fi`,
    ran: 'setup check setup check check',
    launches: ['execute', 'execute', 'review'],
  },
  'the review': { review: `pause work; ${COMPLETE}` },
  'the check after a rebase': {
    config: { ...SETUP, checks: checking(`test ! -e later || ${PAUSE}`) },
    review: `(cd "$(cat $NOTES/owner)"; touch later; git add later; git commit -qm Later); ${COMPLETE}`,
    ran: 'setup check setup check',
  },
};

let foundry: TestFoundry;
const runs = new Map<string, { project: TestProject; id: string }>();
const runOf = (name: string) => runs.get(name) as { project: TestProject; id: string };

async function begin(
  name: string,
  options: Case,
  prepare?: (project: TestProject) => Promise<string | undefined>,
) {
  const project = await TestProject.create(foundry, {
    files: FILES,
    config: SETUP,
    execute: EDITS,
    ...options,
  });
  writeFiles(project.notes, { owner: project.repository.path });
  writeFiles(project.repository.path, { '.env': 'hunter2\n' });
  if (options.hook)
    writeFiles(project.repository.path, {
      // The agent's own commits pass, so that it is Foundry's run of the hook that waits.
      '.git/hooks/pre-commit': `#!/bin/sh\n[ -z "$FOUNDRY_ROLE" ] || exit 0\nNOTES=${project.notes}\n${options.hook}\n`,
    });
  runs.set(name, { project, id: (await prepare?.(project)) ?? (await project.submit()) });
}

beforeAll(async () => {
  // A hidden home, whose new workspaces go elsewhere than its worktrees did.
  const folder = scratchFolder();
  foundry = await TestFoundry.prepare({
    folder,
    program: RELEASED,
    env: { FOUNDRY_HOME: join(folder, 'user/.foundry') },
  });
  foundry.write('pacing.json', { max_running: 20 });
  await foundry.up();
  // Each new project rewrites agents.json, which that release must not read half written.
  await foundry.json(['pacing', 'pause']);
  for (const [name, options] of Object.entries(CASES)) await begin(name, options);
  await begin('preserved', {
    execute: `echo x > other.txt; git stash -qm Aside; ${EDITS}; git add -f .env; git commit -qm Leak; pause work`,
    review: verdict({ verdict: 'defect', diagnosis: 'no' }),
  });
  await begin(
    'submodule',
    { execute: `${FIX}; (cd lib; echo mine > lib.txt; git commit -qam Inside); pause work` },
    async ({ repository }) => {
      const lib = TestRepository.create(`${repository.path}-lib`, { 'lib.txt': 'one\n' });
      repository.git('-c', 'protocol.file.allow=always', 'submodule', 'add', lib.path, 'lib');
      repository.git('commit', '-m', 'Add lib');
      return undefined;
    },
  );
  await begin(
    'flow',
    { execute: FORGE, plan: APPRAISE, config: { checks: checking('true') } },
    async ({ repository, name }) => {
      await addExample(foundry, repository);
      return (await foundry.json(['flow', 'run', 'guide', '--goal', 'Sums', '--project', name, '--no-wait']))
        .id;
    },
  );
  await begin('dropped', { execute: `${FIX}; pause work` }, async ({ repository }) => {
    repository.commit({ leak: 'hunter2' });
    return undefined;
  });
  await begin('kept', { execute: `${FIX}; git init -q vendor` });
  await foundry.json(['pacing', 'resume']);
  for (const [name, { project }] of runs) if (name !== 'kept') await project.pausedAt('work');
  await foundry.settled(runOf('kept').id);

  await foundry.cli(['down']);
  runOf('dropped').project.repository.git('reset', '--hard', 'HEAD^');
  foundry.program = inCheckout('bin/foundry');
  await foundry.up();
}, 300_000);

test('a backup holds the work of its worktrees, and changes none of them', async () => {
  const { project, id } = runOf("the agent's turn");
  const report = await foundry.json(['backup', join(foundry.folder, 'backup.tar.gz')]);
  expect(report.work).toContainEqual(
    expect.objectContaining({ item_id: id, base_commit: project.firstCommit }),
  );
  const diff = (await foundry.cli(['queue', 'diff', id, '--stat'])).stdout;
  expect([diff.match(/^ \S+(?= +\|)/gm), project.repository.worktreeCount]).toEqual([
    [' a.txt', ' app.txt', ' b.log'],
    2,
  ]);
  expect(await foundry.json(['fsck'])).toMatchObject({ ok: true, findings: [] });
});

test.each(Object.entries(CASES))(
  'a task that was left in %s lands, and nothing runs twice',
  async (name, { ran = 'setup check', launches = ['execute', 'review'] }) => {
    const { project, id } = runOf(name);
    const { repository } = project;
    project.release('work');
    const item = await foundry.settled(id);
    expect(item).toMatchObject({ reason: expect.stringMatching(/^landed as/), worktree_removed: true });
    expect([project.launches, project.note('ran').trim().replaceAll('\n', ' ')]).toEqual([launches, ran]);
    expect(repository.git('diff', '--name-only', 'main^', 'main')).toBe('a.txt\napp.txt\nb.log');
    expect([repository.branches, repository.worktreeCount, existsSync(item.worktree ?? '')]).toEqual([
      ['main'],
      1,
      false,
    ]);
  },
);

test("work that does not land keeps the agent's commits and stashes, and no copied file", async () => {
  const { project, id } = runOf('preserved');
  project.release('work');
  const { preservation_ref = '' } = await foundry.settled(id);
  const history = project.repository.git('log', '--patch', '-m', '--format=%s', `main..${preservation_ref}`);
  for (const subject of ['Add a', 'Leak', 'Aside']) expect(history).toContain(subject);
  expect([history.includes('hunter2'), project.repository.worktreeCount]).toEqual([false, 1]);
});

test("a commit in a submodule reaches the owner's copy", async () => {
  const { project, id } = runOf('submodule');
  project.release('work');
  const item = await foundry.settled(id);
  expect(item).toMatchObject({ state: 'needs_decision', reason: expect.stringContaining('lib') });
  expect(
    new TestRepository(join(project.repository.path, 'lib')).show(item.preservation_ref, 'lib.txt'),
  ).toBe('mine');
});

test('a flow goes on from the stage that it was in', async () => {
  const { project, id } = runOf('flow');
  project.release('work');
  expect((await foundry.settled(id)).reason).toContain('deadlocked');
  const next = await foundry.json(['flow', 'feedback', id, '--approve']);
  expect((await foundry.settled(next.id)).state).toBe('landed');
  expect(project.launches.join(' ')).toBe(
    'forge forge appraise appraise forge appraise appraise forge appraise',
  );
});

test('a worktree that was kept stays, also through a prune', async () => {
  const { worktree = '' } = await foundry.item(runOf('kept').id);
  await foundry.json(['prune']);
  expect(new TestRepository(worktree).git('status', '--porcelain')).toBe('?? made\n?? vendor/');
  expect(await foundry.json(['fsck'])).toMatchObject({ ok: true, findings: [] });
});

test('the commit that a task started on stays dropped, if its owner has dropped it', async () => {
  const { project, id } = runOf('dropped');
  project.release('work');
  expect((await foundry.settled(id)).state).toBe('landed');
  expect(project.repository.filesAt()).not.toContain('leak');
});
