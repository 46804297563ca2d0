import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { launch } from '#test/processes';
import { TestRepository } from '#test/repository';
import { writeFiles } from '#test/scratch';
import { DryRuns } from './dry-runs';
import { compare } from './measure';

const PROGRAMS = {
  agent: `#!/bin/sh\nif [ "$FOUNDRY_ROLE" = review ]; then echo '{"verdict":"complete"}'; else echo $$ >> app.txt; fi\n`,
  'by-hand': `#!/bin/sh
set -e
git worktree add --quiet -b task ../by-hand-tree
(cd ../by-hand-tree; "$1"; sh -c true; FOUNDRY_ROLE=review "$1"; git add --all; git commit --quiet --message Change)
git merge --quiet --ff-only task
git worktree remove ../by-hand-tree
git branch --quiet --delete task
`,
};

test.each([
  [1000, 1.5],
  [20_000, 0.5],
])(
  'a task on %i files takes at most %d times as long as a shell script',
  async (count, target) => {
    const foundry = await TestFoundry.start();
    const runs = await DryRuns.open(foundry, 0);
    writeFiles(foundry.folder, PROGRAMS);
    const agent = join(foundry.folder, 'agent');
    foundry.defineProvider('instant', { kind: 'command', command: [agent] });
    const files: Record<string, string> = {
      'app.txt': '',
      '.foundry/project.json': '{"checks":[{"name":"test","command":"true"}]}',
    };
    for (let number = 0; number < count; number++)
      files[`src/module${number % 20}/folder${Math.floor(number / 400)}/file${number}.ts`] =
        `export const value = ${number};\n`.repeat(40);
    const [own, byHand] = ['own', 'by-hand-repository'].map((name) =>
      TestRepository.create(join(foundry.folder, name), files),
    );
    await foundry.client.registryAdd({
      name: 'own',
      path: own?.path,
      stack: 'other',
      agent: 'instant',
      branch: 'main',
    });
    const env = {
      ...foundry.env,
      GIT_AUTHOR_NAME: 'Bench',
      GIT_COMMITTER_NAME: 'Bench',
      EMAIL: 'bench@localhost',
    };

    const ratio = await compare(`a task on ${count} files, and the script`, {
      rounds: 15,
      warmUp: 3,
      own: () => runs.run('own', 0),
      async baseline() {
        const { code, stderr } = await launch(join(foundry.folder, 'by-hand'), [agent], {
          cwd: byHand?.path,
          env,
        }).finished;
        if (code !== 0) throw new Error(stderr);
      },
    });

    expect(own?.git('rev-list', '--count', 'main')).toBe(byHand?.git('rev-list', '--count', 'main'));
    expect(ratio).toBeLessThanOrEqual(target);
  },
  900_000,
);
