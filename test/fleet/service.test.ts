import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { findOnPath } from '#host/programs';
import { TestFoundry } from '#test/foundry';
import { isAlive } from '#test/processes';
import { FIX, TestProject } from '#test/project';
import { scratchFolder, writeFiles } from '#test/scratch';

const ODD = `a b%h$HOME\${x}"q'\\<&>é`;
const SYSTEMD = ['--manager', 'systemd'];
const LAUNCHD = ['--manager', 'launchd'];

const analyze = findOnPath('systemd-analyze', process.env.PATH);
const python = spawnSync('python3', ['-c', 'import plistlib, sys; print(sys.executable, end="")'], {
  encoding: 'utf8',
}).stdout;
const testIf = (condition: unknown) => (condition ? test : test.skip);

/** Puts a stand-in for a service manager on Foundry's PATH, and returns the way to read its calls. */
function standIn({ folder }: TestFoundry, name: string, script: string): () => string[] {
  writeFiles(folder, {
    [`bin/${name}`]: `#!/bin/sh\ncd "${folder}"\necho "$*" >> calls\n${script}\n`,
    calls: '',
  });
  return () => readFileSync(join(folder, 'calls'), 'utf8').trim().split('\n');
}

/** It runs the plist as Python's parser reads it, and stops only the process that it started. */
const LAUNCHCTL = `case "$1 $2" in
  "print gui/"*/*) [ -e loaded ];;
  bootout*) kill "$(cat loaded)"; while [ -S home/redis/redis.sock ]; do sleep 0.05; done; rm loaded;;
  bootstrap*) ${python} -c 'import plistlib, subprocess, sys
job = plistlib.load(open(sys.argv[1], "rb")); log = open(job["StandardOutPath"], "a")
print(subprocess.Popen(job["ProgramArguments"], env=job["EnvironmentVariables"], stdout=log, stderr=log, start_new_session=True).pid)' "$3" > loaded;;
esac`;

testIf(python)(
  'a launchd agent starts Foundry with its secrets, and a restart leaves agents running',
  async () => {
    const foundry = await TestFoundry.prepare({ env: { XDG_CONFIG_HOME: join(scratchFolder(), ODD) } });
    const calls = standIn(foundry, 'launchctl', LAUNCHCTL);
    const install = ['service', 'install', ...LAUNCHD];
    const { environment_file, path } = await foundry.json([...install, '--dry-run']);
    expect(existsSync(path)).toBe(false);
    writeFiles('/', { [environment_file]: "MODEL_KEY='from the file'\n" });

    const first = await foundry.json(install);
    expect(first).toMatchObject({ file: 'created', commands: [], daemon: { managed: true } });
    expect(await foundry.json(install)).toMatchObject({ file: 'unchanged', daemon: first.daemon });
    expect(calls().filter((call) => call.startsWith('bootstrap'))).toHaveLength(1);

    const project = await TestProject.create(foundry, {
      execute: `echo "$MODEL_KEY" > "$NOTES/key"; pause work; ${FIX}`,
      provider: { env: ['MODEL_KEY'] },
    });
    const item = await project.runWhile(async () => {
      foundry.env.FOUNDRY_WORKER_LABELS = 'laptop';
      expect(await foundry.json(install)).toMatchObject({ file: 'updated', daemon: { managed: true } });
      expect([first.daemon.pid, ...project.agentPids].map(isAlive)).toEqual([false, true]);
    });
    expect(item.state).toBe('landed');
    expect(project.launches).toEqual(['execute', 'review']);
    expect(project.note('key')).toBe('from the file\n');

    expect(await foundry.json(['service', 'remove', ...LAUNCHD])).toMatchObject({ file: 'removed' });
    expect([path, environment_file].map(existsSync)).toEqual([false, true]);
  },
);

test('a unit is enabled beside a daemon that `up` started, which is left alone', async () => {
  const foundry = await TestFoundry.start();
  const calls = standIn(foundry, 'systemctl', '[ "$2" != is-active ]');
  const pid = Number(foundry.read('foundryd.lock'));
  const { stdout } = await foundry.cli(['service', 'install', ...SYSTEMD]);
  const { name, path, file, daemon } = await foundry.json(['service', 'remove', ...SYSTEMD]);
  expect(stdout).toContain(`foundry down && systemctl --user start ${name}`);
  expect(stdout).toContain('loginctl enable-linger');
  expect({ file, daemon }).toEqual({ file: 'removed', daemon: { pid, managed: false } });
  expect(existsSync(path)).toBe(false);
  expect(calls().filter((call) => !/show|is-active/.test(call))).toEqual(
    ['daemon-reload', `enable --now ${name}`, `disable --now ${name}`, 'daemon-reload'].map(
      (call) => `--user ${call}`,
    ),
  );

  standIn(foundry, 'systemctl', '[ "$2" != enable ] || { echo "Access denied" >&2; exit 1; }');
  expect(await foundry.cli(['service', 'install', ...SYSTEMD])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('failed (Access denied)'),
  });
});

test('without a manager or its session, the file is written with no secret, and the commands are given', async () => {
  const env = {
    FOUNDRY_TOKEN: 'tiny',
    FOUNDRY_REDIS_URL: 'redis://:hush@127.0.0.1:1',
    MODEL_KEY: 'sk-model',
  };
  const foundry = await TestFoundry.prepare({ env });
  const report = await foundry.json(['service', 'install', ...SYSTEMD]);
  expect(report).toMatchObject({
    file: 'created',
    unreachable: 'systemctl was not found',
    withheld: ['FOUNDRY_REDIS_URL', 'FOUNDRY_TOKEN'],
    commands: ['systemctl --user daemon-reload', `systemctl --user enable --now ${report.name}`],
  });
  expect(readFileSync(report.path, 'utf8')).not.toMatch(/tiny|hush|sk-model/);

  standIn(foundry, 'systemctl', 'echo "Failed to connect to bus" >&2; exit 1');
  const { code, stdout } = await foundry.cli(['service', 'install', ...SYSTEMD]);
  expect(code).toBe(0);
  expect(stdout).toContain(`(Failed to connect to bus). In a login session, run:\n  ${report.commands[0]}`);
});

test("a file or link that is not Foundry's is neither replaced nor removed", async () => {
  const foundry = await TestFoundry.prepare();
  const pathFor = async (manager: string[]) =>
    (await foundry.json(['service', 'install', '--dry-run', ...manager])).path;
  const [unit, plist] = await Promise.all([pathFor(SYSTEMD), pathFor(LAUNCHD)]);
  writeFiles('/', { [unit]: '[Service]\n', [`${plist}.mine`]: 'mine' });
  symlinkSync(`${plist}.mine`, plist);
  for (const args of [
    ['install', ...SYSTEMD],
    ['remove', ...SYSTEMD],
    ['install', ...LAUNCHD],
  ]) {
    const { code, stderr } = await foundry.cli(['service', ...args]);
    expect({ code, stderr }).toEqual({
      code: 1,
      stderr: expect.stringContaining('was not written by Foundry'),
    });
  }
  expect([unit, plist].map((path) => readFileSync(path, 'utf8'))).toEqual(['[Service]\n', 'mine']);
});

testIf(analyze)('systemd reads back a unit whose paths need quoting', async () => {
  const folder = join(scratchFolder(), ODD);
  const foundry = await TestFoundry.prepare({ env: { FOUNDRY_HOME: folder, XDG_CONFIG_HOME: folder } });
  const { name, text } = await foundry.json(['service', 'install', '--dry-run', ...SYSTEMD]);
  const path = join(scratchFolder(), name);
  writeFiles('/', { [path]: text });
  const verify = (env: object) =>
    spawnSync(analyze ?? '', ['--user', '--man=no', 'verify', path], {
      encoding: 'utf8',
      env: { HOME: dirname(path), XDG_RUNTIME_DIR: dirname(path), ...env },
    });
  const { status, stderr } = verify({});
  expect({ status, complaints: stderr.split('\n').filter((line) => line.includes(name)) }).toEqual({
    status: 0,
    complaints: [],
  });
  const { stdout } = verify({ SYSTEMD_LOG_LEVEL: 'debug' });
  expect(stdout).toContain(`Environment: FOUNDRY_HOME=${folder}\n`);
  expect(stdout).toContain('KillMode: process');
  expect(text).toContain(`/a b%%h$$HOME$\${x}\\"q'\\\\<&>é/foundry/`);
});
