import { spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { gitEnvironment } from '#domain/processes/environment';
import type { Git } from './git';

/** A git that has answered nothing for this long is ended, whether it is idle or stuck. */
const LINGER_MS = 2000;

type Lookup = (revision: string) => Promise<string | undefined>;

const open = new Map<string, Lookup>();

function start(git: Git, key: string): Lookup {
  const [program = '', ...args] = git.argv(['cat-file', '--batch-check=%(objectname)']);
  const env = gitEnvironment(process.env);
  const child = spawn(program, args, { cwd: git.folder, env, stdio: ['pipe', 'pipe', 'ignore'] });
  const answers = child.stdout as Socket;
  const waiting: ((answer?: string) => void)[] = [];
  const end = () => {
    if (open.get(key) === lookup) open.delete(key);
    clearTimeout(timer);
    child.kill();
    for (const answer of waiting.splice(0)) answer();
  };
  const timer = setTimeout(end, LINGER_MS).unref();
  for (const part of [child, child.stdin as Socket]) part.on('error', end).on('close', end).unref();
  // Only this stream keeps a command alive, so nobody may still be waiting once it has closed.
  answers.on('close', end);
  createInterface({ input: answers }).on('line', (line) => {
    waiting.shift()?.(/^[0-9a-f]+$/.test(line) ? line : undefined);
    timer.refresh();
    if (waiting.length === 0) answers.unref();
  });
  const lookup: Lookup = (revision) =>
    new Promise((resolve) => {
      waiting.push(resolve);
      answers.ref();
      child.stdin.write(`${revision}\n`);
    });
  open.set(key, lookup);
  return lookup;
}

/**
 * The commit that a ref names now. Every run asks this of trunk, and starting git costs far more than the answer, so
 * one `git cat-file` serves the questions that follow each other closely.
 */
export async function commitOfRef(git: Git, ref: string): Promise<string | undefined> {
  // A git that is running would go on answering for a checkout that has been moved away.
  const folder = statSync(git.folder, { throwIfNoEntry: false });
  const key = `${folder?.ino} ${git.folder}`;
  const commit = folder?.isDirectory() && (await (open.get(key) ?? start(git, key))(`${ref}^{commit}`));
  return commit || git.commitOf(ref);
}
