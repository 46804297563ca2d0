import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { canonicalJson, listAt } from '#domain/json';
import { blockIn } from '#domain/receipts/attestation';
import { TestFoundry } from '#test/foundry';
import { launch, RELEASED } from '#test/processes';
import { TestProject } from '#test/project';
import { writeFiles } from '#test/scratch';

let foundry: TestFoundry;
let project: TestProject;
beforeAll(async () => {
  foundry = await TestFoundry.start();
  project = await TestProject.create(foundry, { execute: 'echo fixed $TURN > app.txt' });
  await project.run();
  await project.run();
  const stranger = await foundry.cli(['attest', 'key'], {
    env: { FOUNDRY_HOME: join(foundry.folder, 'other-home') },
  });
  writeFiles(foundry.folder, {
    own: (await foundry.cli(['attest', 'key'])).stdout,
    stranger: stranger.stdout,
  });
});

const verify = (revision: string, ...flags: string[]) =>
  foundry.cli(['attest', 'verify', revision, '--project', project.repository.path, ...flags]);

/** A commit of main's tree and parent, whose message is edited. */
function withMessage(edit: (message: string) => string): string {
  const { repository } = project;
  const message = edit(repository.git('log', '-1', '--format=%B'));
  return repository.git('commit-tree', 'main^{tree}', '-p', 'main^', '-m', message);
}

test("a range verifies with the home's key, and with no other", async () => {
  const range = `${project.firstCommit}..main`;
  expect(await verify(range, '--allowed-signers', 'own')).toMatchObject({
    code: 0,
    lastLine: 'Verified 2 commits.',
  });
  expect(await verify(range, '--allowed-signers', 'stranger')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('is not among the allowed signers'),
    lastLine: '2 of 2 commits did not verify.',
  });
  expect((await verify(range, '--allowed-signers', 'absent')).stderr).toContain('foundry attest key');
});

test('a file of signers may be saved as Windows does', async () => {
  const line = readFileSync(join(foundry.folder, 'own'), 'utf8').trim();
  writeFiles(foundry.folder, { windows: Buffer.from(`\uFEFF# Foundry\r\n${line}\r\n`, 'utf16le') });
  expect((await verify('main', '--allowed-signers', 'windows')).code).toBe(0);
});

test('a commit with no attestation fails its range', async () => {
  const byHand = project.repository.git('commit-tree', 'main^{tree}', '-p', 'main', '-m', 'By hand');
  const { code, stdout } = await verify(`main^..${byHand}`, '--json');
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { verified: false, commits: [{ verified: true }, { commit: byHand, verified: false }] },
  ]);
});

test('a run with no sandbox says so, and cannot be made to say otherwise', async () => {
  expect(await verify('main')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('it ran with no sandbox'),
  });
  expect((await verify('main', '--require-sandbox')).code).toBe(1);
  const forged = withMessage((message) => message.replace(/("sandboxed":\s*)false/, '$1true'));
  expect(await verify(forged)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('altered after it was signed'),
  });
});

test('an unsigned attestation verifies, unless a signer is required', async () => {
  const unsigned = withMessage((message) => message.replace(/,\s*"signature":\s*\[[^\]]*\]/, ''));
  expect((await verify(unsigned)).code).toBe(0);
  expect(await verify(unsigned, '--allowed-signers', 'own')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('not signed'),
  });
});

test('ssh-keygen alone verifies the signature, and the last release verifies the commit', async () => {
  const claims = blockIn(project.repository.git('log', '-1', '--format=%B'))?.claims as object;
  const lines = [
    '-----BEGIN SSH SIGNATURE-----',
    ...listAt(claims, 'signature'),
    '-----END SSH SIGNATURE-----\n',
  ];
  writeFiles(foundry.folder, { signature: lines.join('\n') });
  const [name = ''] = readFileSync(join(foundry.folder, 'own'), 'utf8').split(' ');
  const args = ['-Y', 'verify', '-n', 'foundry-attestation', '-f', 'own', '-I', name, '-s', 'signature'];
  const input = canonicalJson({ ...claims, signature: undefined });
  expect(
    execFileSync('ssh-keygen', args, { cwd: foundry.folder, env: foundry.env, input }).toString(),
  ).toContain('Good');

  const released = launch(RELEASED, ['attest', 'verify'], { cwd: project.repository.path, env: foundry.env });
  expect(await released.finished).toMatchObject({ code: 0 });
});
