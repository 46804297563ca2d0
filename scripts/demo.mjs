// Runs a task, two more side by side, and a campaign to their ends, in a temporary home that is removed afterwards.
// With `up`, the home is .tools/demo instead, and Foundry is left running on it.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const inCheckout = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const agent = process.argv[2] || 'example';
const staysUp = process.argv[3] === 'up';
if (staysUp) mkdirSync(inCheckout('.tools/demo'), { recursive: true });
const scratch = realpathSync(
  staysUp ? inCheckout('.tools/demo') : mkdtempSync(join(tmpdir(), 'foundry-demo-')),
);
const wrapper = join(scratch, 'foundry');
const [home, repository] = [join(scratch, 'home'), join(scratch, 'dates')];
const address = `127.0.0.1:${await freePort()}`;

// The user's own Foundry and git settings must not point the demo at real data.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(FOUNDRY|GIT_)/.test(name))),
  FOUNDRY_HOME: home,
  // So that deleting the demo's folder leaves nothing of it.
  FOUNDRY_WORKTREES_DIR: join(scratch, 'workspaces'),
  FOUNDRYD_LISTEN_ADDR: address,
  FOUNDRY_HTTP_ADDR: '127.0.0.1:0',
  FOUNDRY_DAEMON_ADDR: `http://${address}`,
};

function freePort() {
  return new Promise((resolve) => {
    const server = createServer().listen(0, '127.0.0.1', () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });
}

const asTyped = (program, args) =>
  `$ ${program} ${args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ')}`;

/** Queues tasks while pacing is paused, so that all start from one trunk, and then shows how each went. */
async function showSideBySide(objectives) {
  const quietly = (...args) => execFileSync(inCheckout('bin/foundry'), args, { env, encoding: 'utf8' });
  quietly('pacing', 'pause');
  const tasks = objectives.map(async (objective) => {
    const args = ['task', 'dates', objective, '--agent', agent];
    const child = spawn(inCheckout('bin/foundry'), args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
    const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    console.log(`\n${asTyped('foundry', args)} &\n${output.trimEnd()}`);
    return status;
  });
  let ended = false;
  void Promise.race(tasks).then(() => {
    ended = true;
  });
  while (!ended && JSON.parse(quietly('pacing', 'show', '--json')).waiting_items.length < objectives.length)
    await sleep(100);
  quietly('pacing', 'resume');
  if ((await Promise.all(tasks)).some((status) => status !== 0)) throw new Error('a task did not land');
}

/** Shows a command, runs it, and insists on the expected exit code. */
function show(program, args, expectedCode = 0) {
  console.log(`\n${asTyped(program, args)}`);
  const path = program === 'foundry' ? inCheckout('bin/foundry') : program;
  const { status } = spawnSync(path, args, { cwd: repository, env, stdio: ['ignore', 'inherit', 'inherit'] });
  if (status !== expectedCode) throw new Error(`that command ended with ${status}, not ${expectedCode}`);
}

function prepare() {
  cpSync(inCheckout('examples/dates'), repository, { recursive: true });
  const settings = [
    'user.name=Foundry',
    'user.email=foundry@localhost',
    'commit.gpgSign=false',
    'core.hooksPath=/dev/null',
  ];
  for (const args of [
    ['init', '-b', 'main'],
    ['add', '.'],
    ['commit', '-m', 'Add parseDate'],
  ]) {
    execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], {
      cwd: repository,
      env,
    });
  }
  const example = {
    kind: 'command',
    command: [process.execPath, inCheckout('examples/agents/scripted-agent.mjs')],
  };
  mkdirSync(home);
  writeFileSync(join(home, 'agents.json'), JSON.stringify({ version: 1, providers: { example } }));
}

// Ctrl+C ends the command that is running, and the clean-up below still follows.
process.on('SIGINT', () => {});

console.log(
  agent === 'example'
    ? 'The agent in this demo is a script (examples/agents/scripted-agent.mjs), not a model. It spends nothing.\nFor a real one, run: make demo AGENT=claude'
    : `This demo runs ${agent} with its own login, and uses that account's allowance.`,
);
async function tour() {
  show('foundry', ['registry', 'add', '.', '--agent', agent]);
  console.log('\nThe sample repository starts with a failing test:');
  show('foundry', ['validate', 'dates'], 1);
  show('foundry', ['task', 'dates', 'Fix the date parsing bug', '--agent', agent]);
  show('git', ['--no-pager', 'show', '--format=%h %s%n%(trailers)', 'main']);
  show('foundry', ['attest', 'verify', 'main']);
  console.log(
    '\nTwo tasks now add to the same file at once. A finding or a conflict goes back to its agent:',
  );
  show('foundry', ['pacing', 'set', '--max-per-repository', '2']);
  await showSideBySide(['Add isLeapYear', 'Add daysBetween']);
  show('git', ['--no-pager', 'log', '--oneline', 'main']);
  console.log('\nA campaign is given a mission instead, and works out its own tasks:');
  show('foundry', ['campaign', 'add', inCheckout('examples/format-dates.campaign.json')]);
  show('foundry', ['campaign', 'advance', 'format-dates']);
  show('foundry', ['campaign', 'follow', 'format-dates']);
  show('foundry', ['campaign', 'show', 'format-dates']);
}

/** A `foundry` that talks to the demo. */
function writeWrapper() {
  const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
  const settings = Object.entries(env).filter(([name]) => name.startsWith('FOUNDRY'));
  const exports = settings.map(([name, value]) => `export ${name}=${quoted(value)}\n`).join('');
  const unset = `unset $(env | sed -n 's/^\\(FOUNDRY[A-Z_]*\\)=.*/\\1/p')\n`;
  writeFileSync(wrapper, `#!/bin/sh\n${unset}${exports}exec ${quoted(inCheckout('bin/foundry'))} "$@"\n`, {
    mode: 0o755,
  });
}

try {
  const isNew = !existsSync(wrapper);
  if (isNew) {
    for (const left of [home, repository]) rmSync(left, { recursive: true, force: true });
    prepare();
  } else spawnSync(wrapper, ['down'], { stdio: 'ignore' });
  show('foundry', ['up', '--detach']);
  if (isNew) await tour();
  if (staysUp) {
    if (isNew && agent === 'example') {
      console.log('\nThis task has a question in it, which you can answer in the dashboard:');
      show('foundry', ['task', 'dates', 'Settle what a two-digit year means'], 1);
      console.log('\nAnd this one waits there for your review:');
      show('foundry', ['task', 'dates', 'Refuse a date that does not exist', '--approve'], 1);
    }
    writeWrapper();
    show('foundry', ['open']);
    console.log('\n`.tools/demo/foundry` is the CLI for this Foundry, and `make down` stops it.');
  } else {
    show('foundry', ['down']);
    console.log('\nTo see the same in the dashboard, run: make up');
  }
} catch (error) {
  console.error(`\nThe demo failed: ${error.message}`);
  spawnSync(inCheckout('bin/foundry'), ['down', '--now'], { env, stdio: 'ignore' });
  process.exitCode = 1;
} finally {
  if (!staysUp) rmSync(scratch, { recursive: true, force: true });
}
