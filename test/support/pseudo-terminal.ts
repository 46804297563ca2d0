import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { shellWord } from '#domain/text';
import { findOnPath } from '#host/programs';
import type { TestFoundry } from './foundry';
import { atEnd } from './scratch';
import { until } from './wait';

export const [CTRL_C, CTRL_D, TAB, UP] = ['\u0003', '\u0004', '\t', '\u001b[A'];

/** `foundry` on a real pseudo-terminal, which util-linux's `script` makes. */
export function inPseudoTerminal(foundry: TestFoundry, args: string[] = [], cwd = foundry.folder) {
  const command = `exec ${[foundry.program, ...args].map(shellWord).join(' ')}`;
  const child = spawn(findOnPath('script', process.env.PATH) ?? 'script', ['-qefc', command, '/dev/null'], {
    cwd,
    env: { ...foundry.env, TERM: 'xterm', SHELL: '/bin/sh' },
  });
  let raw = '';
  let read = 0;
  child.stdout.setEncoding('utf8').on('data', (text) => {
    raw += text;
  });
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve));
  atEnd(() => {
    child.kill('SIGKILL');
    return exited;
  });
  const screen = () => stripVTControlCharacters(raw).replaceAll('\r', '');
  /** Waits for text that comes after whatever was waited for last. */
  const shows = async (text: string) => {
    await until(text, () => screen().includes(text, read) || child.exitCode !== null).catch(() => {});
    if (!screen().includes(text, read))
      throw new Error(`"${text}" was not shown after:\n${screen().slice(read)}`);
    read = screen().indexOf(text, read) + text.length;
  };
  const press = (keys: string) => void child.stdin.write(keys);
  return {
    exited,
    /** As when its window is closed. */
    hangUp: () => child.kill('SIGKILL'),
    screen,
    raw: () => raw,
    shows,
    press,
    async enter(line: string, answer: string) {
      press(`${line}\r`);
      await shows(answer);
    },
  };
}
