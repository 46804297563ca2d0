import type { Context } from '#operations/context';
import type { GlobalOptions } from '../command';
import { withProgress } from '../output/progress';

/** Runs long work on the home's own files, showing the step that it is at. */
export async function onLocalHome<T>(
  args: GlobalOptions,
  name: string,
  work: (context: Context, onStep: (step: string) => void) => Promise<T>,
): Promise<T> {
  const { openLocalContext } = await import('#operations/context');
  return withProgress(args, (progress) => {
    progress.begin(name);
    return work(openLocalContext(process.env), (step) => progress.detail(step));
  });
}

const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

export function formatBytes(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`;
}
