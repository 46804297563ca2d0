import { spawnSync } from 'node:child_process';
import { findOnPath } from '#host/programs';

const unshare = findOnPath('unshare', process.env.PATH) ?? 'unshare';
const works = (flags: string[]) => spawnSync(unshare, [...flags, 'true']).status === 0;

const OWN_PROCESSES = ['--map-root-user', '--pid', '--fork', '--mount-proc', '--kill-child'];

/**
 * Runs a program as on another machine that shares the files: it sees no process of this one, and all of its
 * own end with the command. The shell stays as the namespace's init, so the program can be killed alone.
 */
export const ON_ANOTHER_MACHINE = [
  unshare,
  ...OWN_PROCESSES,
  'sh',
  '-c',
  '"$@" & while :; do sleep 1; done',
  'init',
];

export const canMakeNamespaces = works(OWN_PROCESSES);

const ps = findOnPath('ps', '/bin:/usr/bin') ?? '/bin/ps';
const HIDE_PROC = `set -e
mkdir -p "$0/proc"; cp ${ps} "$0/ps"; mount --rbind /proc "$0/proc"
cat > "$0/wrapper" <<END
#!/bin/sh
exec ${unshare} --mount sh -c 'mount --rbind "$0/proc" /proc && exec "$0/ps" "\\$@"' ps "\\$@"
END
chmod +x "$0/wrapper"; mount --bind "$0/wrapper" ${ps}; mount -t tmpfs none /proc
exec "$@"`;

/** Runs a program with an empty /proc and a host name of its own. Only `ps` is shown the real /proc, which procps needs. */
export const withoutProc = (folder: string) => [
  unshare,
  '--map-root-user',
  '--mount',
  '--uts',
  'sh',
  '-c',
  HIDE_PROC,
  folder,
];

/** The pid here of a process in such a namespace, from the pid that it has there. */
export function outerPid(machine: number, innerPid: number): number {
  const script = `ns=$(readlink /proc/${machine}/ns/pid_for_children)
    for pid in $(grep -lsE '^NSpid:.*\\s[0-9]+\\s+${innerPid}$|^NSpid:\\s+[0-9]+\\s+${innerPid}$' /proc/[0-9]*/status | cut -d/ -f3); do
      [ "$(readlink /proc/$pid/ns/pid)" = "$ns" ] && echo $pid
    done`;
  const pid = Number(spawnSync('sh', ['-c', script], { encoding: 'utf8' }).stdout);
  if (!(pid > 0)) throw new Error(`no process ${innerPid} runs on that machine`);
  return pid;
}
