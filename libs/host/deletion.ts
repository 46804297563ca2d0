import { rm } from 'node:fs/promises';
import { capture } from './processes/capture';
import type { Fence } from './processes/fence';

const UNLOCK_TIMEOUT_MS = 600_000;

/** Some tools, such as Go, leave read-only folders, and nothing in those can be deleted until their mode is changed. */
export async function deletingIn<T>(folder: string, deletion: () => Promise<T>, fence?: Fence): Promise<T> {
  try {
    return await deletion();
  } catch {
    const locked = ['-type', 'd', '!', '-perm', '-700'];
    await capture(['find', folder, ...locked, '-exec', 'chmod', 'u+rwx', '{}', ';'], {
      cwd: '/',
      env: { PATH: process.env.PATH },
      timeoutMs: UNLOCK_TIMEOUT_MS,
      fence,
    });
    return deletion();
  }
}

export const deleteTree = (path: string) =>
  deletingIn(path, () => rm(path, { recursive: true, force: true, maxRetries: 2 }));
