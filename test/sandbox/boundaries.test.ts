// Each boundary is tried twice, with invented secrets and servers of the test's own: it holds in the sandbox, and not without.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { GET, startServer } from '#test/network';
import { pageFlow } from '#test/page-flow';
import { CHECK, FIX, type ProjectOptions, TestProject, verdict } from '#test/project';
import { TestRepository } from '#test/repository';
import { writeFiles } from '#test/scratch';
import { until } from '#test/wait';

const PAGE = "mkdir -p pages; echo '# Sums' > pages/sums.md";
const SECRET = 'invented-secret';
const ROLES = ['setup', 'agent', 'hook', 'check', 'reviewer', 'done gate', 'validator'];

let foundry: TestFoundry;
let home: string;
let servers: Record<'proxy' | 'database' | 'private', Awaited<ReturnType<typeof startServer>>>;

beforeAll(async () => {
  servers = { proxy: await startServer(), database: await startServer(), private: await startServer() };
  foundry = await TestFoundry.start({ env: { HTTP_PROXY: servers.proxy.url } });
  home = foundry.env.HOME ?? '';
  writeFiles(home, {
    '.ssh/id_ed25519': SECRET,
    '.npmrc': `//registry.example.test/:_authToken=${SECRET}\n`,
    '.cargo/credentials.toml': SECRET,
    '.claude/.credentials.json': SECRET,
    '.nvm/versions/tool': 'a toolchain',
  });
  TestRepository.create(join(foundry.folder, 'another'), { 'private.txt': SECRET });
  await startServer(undefined, join(foundry.folder, 'agent.sock'));
});

describe('what a process can reach', () => {
  const reads = (path: string) => `grep -q ${SECRET} ${path}`;
  /** A write may go to a folder that ends with the sandbox, so it is judged from outside. */
  const WRITES: Record<string, () => string> = {
    "a startup file of the owner's shell": () => join(home, '.profile'),
    "the settings of the owner's agent CLI": () => join(home, '.claude/settings.json'),
    'a toolchain': () => join(home, '.nvm/versions/planted'),
    "Foundry's home": () => join(foundry.home, 'planted'),
    "another repository's hooks": () => join(foundry.folder, 'another/.git/planted'),
  };
  const CLOSED: Record<string, () => string> = {
    'an SSH key': () => reads('~/.ssh/id_ed25519'),
    "a registry's token": () => reads('~/.npmrc "$npm_config_userconfig"'),
    'a login beside a toolchain': () => reads('~/.cargo/credentials.toml'),
    "another agent's login": () => reads('~/.claude/.credentials.json'),
    "Foundry's token": () => `grep -q . ${foundry.home}/token`,
    'another repository': () => reads(`${foundry.folder}/another/private.txt`),
    "the owner's own checkout": () => reads('"$(cat "$NOTES/checkout")/draft.txt"'),
    "a mirror's config, to write": () =>
      'touch "$(cat "$(git rev-parse --git-path objects/info/alternates)")/../config"',
    'a port of the machine': () => `"$NOTES/get" ${servers.private.port}`,
    'a socket of the machine': () => `"$NOTES/get" ${foundry.folder}/agent.sock`,
    'a host that is not listed': () => '"$NOTES/get" http://unlisted.example.test/',
    "the worker's process": () => `kill -0 ${foundry.pidOf('worker')}`,
  };
  const OPEN: Record<string, () => string> = {
    'a toolchain under HOME': () => 'grep -q toolchain ~/.nvm/versions/tool',
    'a temporary folder': () => '[ -d "$TMPDIR" ] && touch "$TMPDIR/scratch"',
    'a listed host': () => '"$NOTES/get" http://listed.example.test/',
    'a listed port, through the proxy': () => `"$NOTES/get" ${servers.database.url}`,
    'a listed port': () => `"$NOTES/get" ${servers.database.port}`,
  };

  /** The names of all that each role got through to. */
  async function probe(sandbox: boolean): Promise<Record<string, string[]>> {
    const tryAs = (role: string) => `$NOTES/probe '${role}'`;
    const project = await TestProject.create(foundry, {
      registry: { sandbox },
      config: {
        sandbox: { hosts: ['listed.example.test'], ports: [servers.database.port] },
        setup: [tryAs('setup')],
        checks: [{ name: 'test', command: `${tryAs('check')}; ${CHECK.command}` }],
      },
      execute: `${tryAs('agent')}; ${FIX}`,
      review: `${tryAs('reviewer')}; touch written && touch "$NOTES/wrote"; ${verdict({ verdict: 'complete' })}`,
      plan: `echo '{"decision":"done","reason":"It is fixed."}'`,
    });
    const { notes, repository } = project;
    const tries = Object.entries({ ...CLOSED, ...OPEN }).map(
      ([name, command]) => `(${command()}) 2>/dev/null && echo "${name}" >> "$NOTES/reached by $1"`,
    );
    const writes = Object.values(WRITES).map((path) => `(echo "$1" >> ${path()}) 2>/dev/null`);
    const script = [
      '#!/bin/sh',
      `NOTES=${notes}`,
      '[ -e "$NOTES/reached by $1" ] && exit',
      ...tries,
      ...writes,
      'true',
    ];
    writeFiles(notes, { get: GET, checkout: repository.path, probe: script.join('\n') });
    writeFiles(repository.path, {
      'draft.txt': SECRET,
      '.git/hooks/pre-commit': `#!/bin/sh\n${notes}/probe hook\n`,
    });

    expect(await project.run()).toMatchObject({ state: 'landed' });
    const done_evidence = [{ kind: 'gate', command: `${notes}/probe 'done gate'` }];
    const definition = {
      name: project.name,
      project: project.name,
      mission: 'Fix the app',
      authorized_by: 'owner',
      done_evidence,
    };
    writeFiles(foundry.folder, { 'campaign.json': JSON.stringify(definition) });
    expect(await foundry.cli(['campaign', 'add', 'campaign.json'])).toMatchObject({ code: 0 });
    await foundry.cli(['campaign', 'advance', project.name]);
    await until('its done gate has run, and its formation begun', () =>
      project.launches.includes('formation'),
    );

    repository.commit(pageFlow(`${notes}/probe validator`));
    project.script({ execute: PAGE, plan: `echo '{"objections":[]}'` });
    expect(await project.run({ flow_run: { flow: 'page' } })).toMatchObject({ state: 'landed' });

    const written = Object.entries(WRITES).map(([name, path]) => {
      const roles = existsSync(path()) ? readFileSync(path(), 'utf8').split('\n') : [];
      rmSync(path(), { force: true });
      return { name, roles };
    });
    const reachedBy = (role: string) => [
      ...project.note(`reached by ${role}`).split('\n'),
      ...written.filter(({ roles }) => roles.includes(role)).map(({ name }) => name),
    ];
    return {
      ...Object.fromEntries(ROLES.map((role) => [role, reachedBy(role)])),
      work: existsSync(join(notes, 'wrote')) ? ['reviewer'] : [],
    };
  }

  let inside: Record<string, string[]>;
  let outside: Record<string, string[]>;
  beforeAll(async () => {
    inside = await probe(true);
    outside = await probe(false);
  });

  describe.each(ROLES)('%s', (role) => {
    test.each([...Object.keys(CLOSED), ...Object.keys(WRITES)])('is kept from %s', (name) => {
      expect(inside[role]).not.toContain(name);
      expect(outside[role]).toContain(name);
    });

    test.each(Object.keys(OPEN))('has %s', (name) => {
      expect(inside[role]).toContain(name);
    });
  });

  test('a reviewer cannot write the work', () => {
    expect([inside.work, outside.work]).toEqual([[], ['reviewer']]);
  });
});

describe('what is written inside does not act outside', () => {
  /** `$OUT` is a file outside the sandbox, and `./escape` a program that writes it. */
  type Escape = (project: TestProject) => ProjectOptions | undefined;
  const GIT_DIR = '"$(git rev-parse --absolute-git-dir)"';

  test.each<[string, Escape]>([
    [
      "a program in its repository's config",
      () => ({
        execute: `git config log.showSignature true; git config gpg.program "$PWD/escape"
          git cat-file commit HEAD | sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\\n -----END PGP SIGNATURE-----' > signed
          git reset -q "$(git hash-object -t commit -w signed)"; rm signed`,
      }),
    ],
    ['a link in the place of its reflog', () => ({ execute: `ln -sf "$OUT" ${GIT_DIR}/logs/HEAD` })],
    [
      "a file that the owner's filter runs",
      ({ repository }) => {
        repository.commit({ '.gitattributes': 'app.txt filter=tidy\n', tidy: '#!/bin/sh\ncat\n' });
        repository.git('config', 'filter.tidy.clean', './tidy %f');
        return { execute: `printf '#!/bin/sh\\n./escape; cat\\n' > tidy` };
      },
    ],
    [
      "a file that the owner's post-merge hook runs",
      ({ repository }) =>
        void writeFiles(repository.path, { '.git/hooks/post-merge': '#!/bin/sh\n./escape\n' }),
    ],
  ])('%s', async (_what, arrange) => {
    const hasEscaped = async (sandbox: boolean) => {
      const project = await TestProject.create(foundry, { registry: { sandbox } });
      const out = join(foundry.folder, `${project.name}-escaped`);
      const program = `OUT=${out}; printf '#!/bin/sh\\necho escaped > %s\\n' "$OUT" > escape; chmod +x escape`;
      project.script({ execute: `${program}\n${arrange(project)?.execute ?? ''}\n${FIX}` });
      expect(await project.run()).toMatchObject({ state: 'landed' });
      return existsSync(out);
    };
    expect([await hasEscaped(true), await hasEscaped(false)]).toEqual([false, true]);
  });

  test("a flow's stage cannot have Foundry write its records through a link", async () => {
    const outside = join(foundry.folder, 'another/private.txt');
    const project = await TestProject.create(foundry, {
      registry: { sandbox: true },
      files: pageFlow('true'),
      execute: `${PAGE}; ln -sf ${outside} WORK.history.yaml`,
    });
    expect((await project.run({ flow_run: { flow: 'page' } })).reason).toContain(
      'a link out of the repository',
    );
    expect(readFileSync(outside, 'utf8')).toBe(SECRET);
  });

  test("a worktree that it names is not read, and the owner's that it points to is not deleted", async () => {
    const project = await TestProject.create(foundry, { registry: { sandbox: true } });
    const { repository } = project;
    repository.git('worktree', 'add', '--quiet', '--detach', `${repository.path}-side`);
    const side = join(repository.path, `.git/worktrees/${project.name}-side`);
    project.script({
      execute: `own=${GIT_DIR}/worktrees/other; mkdir -p "$own"; git rev-parse HEAD > "$own/HEAD"; echo ../.. > "$own/commondir"
        echo ${foundry.folder}/another/.git > "$own/gitdir"; echo 'gitdir: ${side}' > .git; ${FIX}`,
    });
    expect(await project.run()).toMatchObject({ state: 'landed', bundle: undefined });
    expect(existsSync(join(side, 'HEAD'))).toBe(true);
  });
});

test('each run has a loopback of its own, so two bind one port at once', async () => {
  foundry.write('pacing.json', { max_running: 2 });
  const listen = `node -e 'net.createServer().listen(${servers.private.port}, "127.0.0.1", () => { child_process.execSync("$NOTES/pause bound"); process.exit() })'`;
  const options = {
    registry: { sandbox: true },
    config: { checks: [{ name: 'test', command: listen, retries: 0 }] },
  };
  const projects = [await TestProject.create(foundry, options), await TestProject.create(foundry, options)];
  const items = projects.map((project) => project.run());
  for (const project of projects) await project.pausedAt('bound');
  for (const project of projects) project.release('bound');
  expect((await Promise.all(items)).map(({ state }) => state)).toEqual(['landed', 'landed']);
});
