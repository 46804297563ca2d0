import { readFileSync } from 'node:fs';
import type { Environment } from '#domain/processes/environment';
import { resolveHome } from './home';

/** The secrets that Foundry keeps in files. Each is read once it exists, which may be after a service starts. */
export function secretFiles(env: Environment): () => string[] {
  const unread = new Set([resolveHome(env).token, env.FOUNDRY_REDIS_PASSWORD_FILE ?? ''].filter(Boolean));
  const secrets: string[] = [];
  return () => {
    for (const path of unread) {
      try {
        secrets.push(readFileSync(path, 'utf8').trim());
        unread.delete(path);
      } catch {
        // What this process cannot read, it cannot give away.
      }
    }
    return secrets;
  };
}
