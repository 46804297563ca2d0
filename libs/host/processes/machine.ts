import { spawnSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { readOrEmpty } from '#stores/files/if-possible';
import { bootId } from './process-table';

let machine: string | undefined;

/** The same for processes that can see and signal each other, so each container is a machine of its own. */
export function thisMachine(): string {
  machine ??= identify();
  return machine;
}

function identify(): string {
  try {
    return `${bootId()}/${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    // The host name comes last, because a laptop's changes with its network.
    return macBootId() || readOrEmpty('/etc/machine-id').trim() || hostname();
  }
}

function macBootId(): string | undefined {
  if (process.platform !== 'darwin') return undefined;
  const { status, stdout } = spawnSync('/usr/sbin/sysctl', ['-n', 'kern.bootsessionuuid'], {
    encoding: 'utf8',
  });
  return status === 0 ? stdout.trim() : undefined;
}
