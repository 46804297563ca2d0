import { readFileSync } from 'node:fs';
import type { Environment } from '#domain/processes/environment';
import { resolveHome } from './home';

const READ_AGAIN_MS = 500;

/** The secrets that Foundry keeps in files. One may appear or change after a service starts, and the old one stays secret. */
export function secretFiles(env: Environment): () => string[] {
  const paths = [resolveHome(env).token, env.FOUNDRY_REDIS_PASSWORD_FILE ?? ''].filter(Boolean);
  const dueAt = new Map<string, number>();
  const secrets = new Set<string>();
  return () => {
    for (const path of paths.filter((each) => (dueAt.get(each) ?? 0) <= performance.now())) {
      try {
        secrets.add(readFileSync(path, 'utf8').trim());
        dueAt.set(path, performance.now() + READ_AGAIN_MS);
      } catch {
        // What this process cannot read, it cannot give away.
      }
    }
    return [...secrets];
  };
}
