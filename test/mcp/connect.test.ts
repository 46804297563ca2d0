import {
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse as parseToml } from 'smol-toml';
import { TestFoundry } from '#test/foundry';
import { inCheckout, launch } from '#test/processes';
import { TestRepository } from '#test/repository';
import { scratchFolder, writeFiles } from '#test/scratch';

type Files = Record<string, string | Buffer>;

const SKILL = '.claude/skills/foundry-work/SKILL.md';
const RECORD = '.foundry/state/connections/claude.json';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.prepare();
});

function projectWith(files: Files = {}): string {
  const { path } = TestRepository.create(join(scratchFolder(), 'my shop'));
  writeFiles(path, files);
  return path;
}

const connect = (cwd: string, words: string, env: Record<string, string> = {}) =>
  foundry.cli(['connect', ...words.split(' ')], { cwd, env });
const read = (root: string, path: string) => readFileSync(join(root, path), 'utf8');

/** Every file and folder, with its mode and bytes. */
function snapshot(root: string): Record<string, string> {
  const paths = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter(
    (path) => !/^\.git\b/.test(path),
  );
  return Object.fromEntries(
    paths.map((path) => {
      const entry = lstatSync(join(root, path));
      const bytes = entry.isFile() ? readFileSync(join(root, path), 'latin1') : '';
      return [path, `${entry.mode.toString(8)} ${bytes}`];
    }),
  );
}

async function expectRefusal(root: string, words: string, message: RegExp): Promise<void> {
  const before = snapshot(root);
  const { code, stdout, stderr } = await connect(root, words);
  expect({ code, stdout, stderr }).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
  expect(stderr.trimEnd()).not.toContain('\n');
  expect(snapshot(root)).toEqual(before);
}

describe.each([
  ['claude', '.mcp.json', '{\r\n\t"mcpServers": {\r\n\t\t"db": {"command": "db"}\r\n\t}\r\n}'],
  ['codex', '.codex/config.toml', '\ufeff# Mine\r\nmodel = "m"\r\n[mcp_servers.db]\r\ncommand = "db" # ours'],
  ['opencode', 'opencode.jsonc', '\ufeff// Mine\r\n{\r\n    "model": "m", // cheap\r\n}\r\n'],
])('%s', (client, settings, original) => {
  test("is previewed, connected and disconnected, and the owner's bytes survive", async () => {
    const root = projectWith({ [settings]: original });
    chmodSync(join(root, settings), 0o640);
    const before = snapshot(root);

    const preview = await connect(root, `${client} --dry-run`);
    expect(preview.stdout).toContain(
      `${process.execPath} ${inCheckout('bin/foundry')} mcp --project '${root}'`,
    );
    expect(preview.stdout).toMatch(new RegExp(`edit +${settings} .*\n +create .*foundry-work/SKILL.md`));
    expect(snapshot(root)).toEqual(before);

    expect((await connect(root, `${client} --apply`)).code).toBe(0);
    expect(read(root, settings)).toContain(foundry.home);
    expect(read(root, settings)).not.toMatch(/[^\r]\n/);
    expect(new TestRepository(root).git('status', '--porcelain')).not.toContain('.foundry');

    expect((await connect(root, `${client} --remove`)).code).toBe(0);
    expect(snapshot(root)).toEqual(before);
  });
});

test('concurrent runs all succeed, name the token without writing it, and leave nothing once removed', async () => {
  const root = projectWith();
  const all = async (flags: string) => {
    const env = { FOUNDRY_TOKEN: 'periwinkle', FOUNDRY_DAEMON_ADDR: 'https://127.0.0.1:7443' };
    const runs = ['claude', 'claude', 'codex', 'opencode'].map((client) =>
      connect(root, `${client} ${flags}`, env),
    );
    expect((await Promise.all(runs)).map(({ code, stderr }) => `${code}${stderr}`)).toEqual([
      '0',
      '0',
      '0',
      '0',
    ]);
  };
  await all('--apply --remote --tools Memory');
  expect(JSON.stringify(snapshot(root))).not.toContain('periwinkle');
  expect(parseToml(read(root, '.codex/config.toml'))).toMatchObject({
    mcp_servers: { foundry: { env_vars: ['FOUNDRY_TOKEN', 'FOUNDRY_TLS_CA'] } },
  });
  expect(JSON.parse(read(root, 'opencode.json')).mcp.foundry.command.slice(5).join(' ')).toBe(
    '--remote --addr https://127.0.0.1:7443 --tools memory',
  );
  await all('--remove');
  expect(snapshot(root)).toEqual({});
});

test('apply follows an installation that has moved, and is otherwise idle', async () => {
  const root = projectWith();
  const elsewhere = scratchFolder();
  for (const part of ['bin', 'dist', 'package.json'])
    cpSync(inCheckout(part), join(elsewhere, part), { recursive: true });
  symlinkSync(inCheckout('node_modules'), join(elsewhere, 'node_modules'));
  await launch(join(elsewhere, 'bin/foundry'), ['connect', 'claude', '--apply'], {
    cwd: root,
    env: foundry.env,
  }).finished;
  expect(read(root, '.mcp.json')).toContain(elsewhere);

  const actions = async () =>
    (await foundry.json(['connect', 'claude', '--apply', '--project', root])).changes.map(
      ({ action }: { action: string }) => action,
    );
  expect(await actions()).toEqual(['update', 'keep', 'keep']);
  expect(JSON.parse(read(root, '.mcp.json')).mcpServers.foundry.args[0]).toBe(inCheckout('bin/foundry'));
  expect(await actions()).toEqual(['keep', 'keep', 'keep']);
});

test('a project is found by its registered name, or from a folder inside it', async () => {
  const root = projectWith({ 'src/app.txt': 'app' });
  foundry.write('registry.json', { version: 2, projects: [{ name: 'shop', path: root, branch: 'main' }] });
  expect((await foundry.json(['connect', 'codex', '--dry-run', '--project', 'shop'])).project).toBe(root);
  expect(JSON.parse((await connect(join(root, 'src'), 'codex --dry-run --json')).stdout).project).toBe(root);
  await expectRefusal(root, 'codex --apply --project shpo', /did you mean "shop"/);
});

test("an owner's edit stops both flags, and what the owner adds beside it stays", async () => {
  const root = projectWith();
  await connect(root, 'claude --apply');
  const [settings, skill] = [read(root, '.mcp.json'), read(root, SKILL)];
  writeFiles(root, { '.mcp.json': settings.replace('3900000', '5000') });
  await expectRefusal(root, 'claude --apply', /mcpServers.foundry in .mcp.json has been edited/);
  writeFiles(root, { '.mcp.json': settings, [SKILL]: `${skill}Mine.\n` });
  await expectRefusal(root, 'claude --remove', /SKILL.md has been edited/);

  const mine = { '.claude/settings.json': '{}', '.foundry/state/run.json': '{}' };
  writeFiles(root, { ...mine, '.mcp.json': settings.replace('{', '{ "mine": 1,'), [SKILL]: skill });
  await connect(root, 'claude --remove');
  expect(JSON.parse(read(root, '.mcp.json'))).toEqual({ mine: 1 });
  expect(readdirSync(join(root, '.claude'))).toEqual(['settings.json']);
  expect(readdirSync(join(root, '.foundry/state'))).toEqual(['.gitignore', 'run.json']);
});

test.each<[string, Files, RegExp]>([
  ['claude --apply', { '.mcp.json': '{"mcpServers":{"foundry":{}}}' }, /was not written by Foundry/],
  ['claude --apply', { [SKILL]: 'Mine' }, /SKILL.md was not written by Foundry/],
  ['claude --apply', { '.mcp.json': Buffer.from('\ufeff{}', 'utf16le') }, /UTF-16.*save it as UTF-8/],
  ['claude --remove', { [RECORD]: '{"version":2}' }, /format version 2.*upgrade Foundry/],
  [
    'claude --remove',
    { [RECORD]: '{"version":1,"skills":{},"folders":["../x"]}' },
    /claude.json is malformed/,
  ],
  ['opencode --apply', { 'opencode.json': '{\n"a": }' }, /opencode.json, line 2: not valid JSON/],
  ['codex --apply', { '.codex/config.toml': 'a = 1\nb = ' }, /config.toml, line 2: not valid TOML/],
  ['codex --apply', { '.codex': '' }, /.codex is not a folder/],
])('%s refuses bad input %#', (words, files, message) => expectRefusal(projectWith(files), words, message));

test.each([
  ['claude', 'exactly one of'],
  ['cluade --apply', 'did you mean "claude"'],
  ['claude --apply --tools memroy', 'did you mean "memory"'],
])('`connect %s` is a usage error', async (words, message) => {
  expect(await connect(projectWith(), words)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test('a link is followed inside the project, and refused if it leads out', async () => {
  const [root, outside] = [projectWith({ 'settings/mcp.json': '{}' }), scratchFolder()];
  symlinkSync('settings/mcp.json', join(root, '.mcp.json'));
  symlinkSync(outside, join(root, '.claude'));
  await expectRefusal(root, 'claude --apply', /.claude is a link to .* outside the project/);
  expect(readdirSync(outside)).toEqual([]);

  rmSync(join(root, '.claude'));
  await connect(root, 'claude --apply');
  expect(lstatSync(join(root, '.mcp.json')).isSymbolicLink()).toBe(true);
  expect(read(root, 'settings/mcp.json')).toContain('"foundry"');
});

// Each has a project of its own, so the two run side by side.
test.concurrent.each(['--apply', '--remove'])(
  '%s is finished by itself after a kill at any step',
  async (flag) => {
    const own = await TestFoundry.prepare();
    const root = join(own.folder, 'shop');
    const saved = join(own.folder, 'saved');
    mkdirSync(root);
    writeFiles(root, { '.mcp.json': '{ "mcpServers": {} }\n' });
    const run = (mode: string, env = {}) => own.cli(['connect', 'claude', mode], { cwd: root, env });
    if (flag === '--remove') await run('--apply');
    cpSync(root, saved, { recursive: true });
    const restore = () => {
      rmSync(root, { recursive: true });
      cpSync(saved, root, { recursive: true });
    };
    const start = snapshot(root);
    await run(flag);
    const end = snapshot(root);

    let step = 1;
    for (; ; step++) {
      restore();
      const NODE_OPTIONS = `--require "${inCheckout('test/support/crash-at-step.cjs')}"`;
      const { code } = await run(flag, { NODE_OPTIONS, CRASH_IN: root, CRASH_AT_STEP: String(step) });
      if (code !== null) break;
      for (const path of ['.mcp.json', SKILL, RECORD])
        expect([start[path], end[path]]).toContain(snapshot(root)[path]);
      expect((await run(flag)).code).toBe(0);
      expect(snapshot(root)).toEqual(end);
    }
    expect(step).toBeGreaterThan(8);
    expect(existsSync(join(root, SKILL))).toBe(flag === '--apply');
  },
);
