import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

export interface Sighted {
  pid: number;
  parent: number;
  command: string;
}

function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const commandOf = (pid: number) =>
  orNothing(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')) ?? '';

export function livingProcesses(): Sighted[] {
  return readdirSync('/proc')
    .map((name) => ({ pid: Number(name), command: Number(name) > 0 ? commandOf(Number(name)) : '' }))
    .filter(({ command }) => command !== '')
    .map((each) => {
      const status = orNothing(() => readFileSync(`/proc/${each.pid}/status`, 'utf8')) ?? '';
      return { ...each, parent: Number(/^PPid:\s+(\d+)/m.exec(status)?.[1]) };
    });
}

/** Whether a process names the folder, works in it or has a file open in it. */
export function uses({ pid, command }: Sighted, folder: string): boolean {
  const fds = (orNothing(() => readdirSync(`/proc/${pid}/fd`)) ?? []).map((fd) => `fd/${fd}`);
  const links = ['cwd', ...fds].map((name) => orNothing(() => readlinkSync(`/proc/${pid}/${name}`)) ?? '');
  return [command, ...links].some((text) => text.includes(`${folder}/`));
}
