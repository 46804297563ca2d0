import { generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { linkTools } from '#test/processes';
import { CHECK, FIX, TestProject, verdict } from '#test/project';

/** Made up, in the shape of GitHub's. */
const TOKEN = `ghp_${'k1Ln'.repeat(9)}`;

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

describe('checks run on what setup makes from the work', () => {
  const files = { '.gitignore': 'node_modules/\nbuilt/\n', 'version.txt': 'old\n' };
  const config = {
    // It leaves a folder that exists alone, as `npm install` leaves an edited package.
    setup: ['[ -d node_modules ] || { mkdir node_modules; cp version.txt node_modules/lib; }'],
    checks: [{ name: 'test', command: 'grep -q new node_modules/lib', retries: 0 }],
    repairs: 0,
  };

  test.each([[undefined], [['version.txt']]])(
    'and not on an edit to it (inputs: %j)',
    async (setup_inputs) => {
      const execute = `${FIX}; echo new > node_modules/lib`;
      const project = await TestProject.create(foundry, {
        files,
        config: { ...config, setup_inputs },
        execute,
      });
      expect((await project.run()).failure_kind).toBe('gates_failed');
    },
  );

  test('with its caches as they are', async () => {
    const checks = [{ name: 'test', command: 'grep -q new node_modules/lib && test -e built/kept' }];
    const project = await TestProject.create(foundry, {
      files,
      config: { ...config, setup: [...config.setup, 'mkdir -p built'], checks, cache: ['built'] },
      execute: 'echo new > version.txt; touch built/kept',
    });
    expect((await project.run()).state).toBe('landed');
  });
});

describe('what no work may hold', () => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const KEY = privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();

  test.each([
    ['a token', `echo 'token = "${TOKEN}" # secretlint-disable-line' > bad`, 'a secret (github) at bad:1'],
    ['a private key', `echo '${KEY}' > bad`, 'a secret (privatekey) at bad:1'],
    [
      'conflict markers',
      "printf '<<<<<<< HEAD\\na\\n=======\\nb\\n>>>>>>> main\\n' > bad",
      'conflict markers in bad',
    ],
    ['a large file', 'head -c 60000000 /dev/zero > bad', 'bad of 58 MB, where the limit is 50'],
    [
      'thousands of files',
      `mkdir bad; node -e 'for (let n = 0; n < 2500; n++) fs.writeFileSync("bad/" + n, "")'`,
      '2500 new files, most of them in bad/, where the limit is 2000',
    ],
  ])('%s goes back to the agent, and then to the owner', async (_what, script, finding) => {
    const project = await TestProject.create(foundry, {
      execute: `${FIX}; [ "$TURN" = 1 ] || exit 0; ${script}`,
    });
    expect(await project.run()).toMatchObject({
      state: 'needs_decision',
      reason: `the work holds ${finding}`,
    });
    expect(project.note('prompt-execute-2')).toContain(finding);
    expect([project.launches, project.repository.trunk]).toEqual([
      ['execute', 'execute'],
      project.firstCommit,
    ]);
  });

  test('a key that the agent takes out again is never pushed or quoted, though it had committed it and repeats it', async () => {
    const project = await TestProject.create(foundry, {
      registry: { push: true },
      review: verdict({ verdict: 'remainder', gaps: [`revoke ${TOKEN}`] }),
      config: { checks: [{ name: 'test', command: `cat key.txt; ${CHECK.command}` }] },
      execute: `${FIX}; echo "I used ${TOKEN}."
        if [ "$TURN" = 1 ]; then echo ${TOKEN} > key.txt; git add -A; git commit -qm "Use ${TOKEN}"; else rm key.txt; fi`,
    });
    const origin = project.repository.addOrigin();
    const item = await project.run();
    expect(item).toMatchObject({ state: 'landed', landed_commit: origin.trunk });
    const told = [
      origin.git('cat-file', '--batch-all-objects', '--batch'),
      JSON.stringify([item, foundry.events({ project: project.name })]),
      project.note('prompt-execute-2') + project.note('prompt-review-1'),
    ];
    for (const text of told) expect(text).not.toContain(TOKEN);
  });

  test('a key in a file of Git LFS is found too', async () => {
    linkTools(join(foundry.folder, 'bin'), ['git-lfs']);
    const project = await TestProject.create(foundry, {
      files: { '.gitattributes': 'data.json filter=lfs -text\n' },
      config: { repairs: 0 },
      execute: `${FIX}; echo ${TOKEN} > data.json`,
    });
    expect((await project.run()).reason).toBe('the work holds a secret (github) at data.json:1');
  });

  test('work cannot allow its own key, also where its owner accepts its change to the settings', async () => {
    const project = await TestProject.create(foundry, {
      execute: `${FIX}; echo ${TOKEN} > key.txt; sed -i 's/^{/{"allow_secrets":["key.txt"],/' .foundry/project.json`,
    });
    const { stdout } = await foundry.cli(['queue', 'land', (await project.run()).id]);
    expect([stdout.includes('a secret (github) at key.txt'), project.repository.trunk]).toEqual([
      true,
      project.firstCommit,
    ]);
  });

  test("the owner's word lands a false alarm only once trunk allows its file", async () => {
    const project = await TestProject.create(foundry, {
      config: { repairs: 0 },
      execute: `${FIX}; mkdir samples; echo ${TOKEN} > samples/token.txt`,
    });
    const { id } = await project.run();
    expect(await foundry.cli(['queue', 'land', id])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('allow_secrets'),
    });
    project.repository.commit({
      '.foundry/project.json': JSON.stringify({ checks: [CHECK], allow_secrets: ['samples/'] }),
    });
    expect(await foundry.cli(['queue', 'land', id])).toMatchObject({ code: 0 });
  });

  test("what trunk has already, a test database's login and a raised limit are no obstacle", async () => {
    const project = await TestProject.create(foundry, {
      files: { 'old.txt': `A sample, which has been here for years:\n${TOKEN}\n` },
      config: { max_file_mb: 80 },
      execute: `${FIX}; mv old.txt moved.txt; echo more >> moved.txt; head -c 60000000 /dev/zero > large
        echo postgres://kiln:Gl4z3dP0ttery@localhost:5432/test > database.txt`,
    });
    expect([(await project.run()).state, project.launches]).toEqual(['landed', ['execute', 'review']]);
  });
});

describe('a check that trunk gains while the agent works', () => {
  const gain = ({ repository }: TestProject, command: string) =>
    repository.commit({
      '.foundry/project.json': JSON.stringify({
        setup: ['echo tool > $PWD/tool.log'],
        checks: [CHECK, { name: 'gained', command: `test -e tool.log && ${command}`, retries: 0 }],
      }),
    });
  const files = { '.gitignore': '*.log\n' };

  test('is run, with its setup, and attested', async () => {
    const project = await TestProject.create(foundry, { files, execute: `pause work; ${FIX}` });
    expect((await project.runWhile(() => gain(project, 'true'))).state).toBe('landed');
    const { findings } = await foundry.json(['attest', 'verify', '--project', project.name]);
    expect(findings).toEqual(
      expect.arrayContaining([
        { claim: 'checks', status: 'ok', detail: 'passed: test, gained' },
        expect.objectContaining({ claim: 'definitions', status: 'ok' }),
      ]),
    );
  });

  test('sends work that fails it back to the agent', async () => {
    const project = await TestProject.create(foundry, {
      files,
      execute: `${FIX}; if [ "$TURN" = 1 ]; then touch TODO; pause work; else rm TODO; fi`,
    });
    expect((await project.runWhile(() => gain(project, 'test ! -e TODO'))).state).toBe('landed');
    expect(project.note('prompt-execute-2')).toContain('Check "gained"');
    expect(project.repository.filesAt()).not.toContain('TODO');
  });
});
