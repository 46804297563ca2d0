import { resolve } from 'node:path';
import type { Environment } from '#domain/processes/environment';
import { CREDENTIAL_FILE_VARIABLES } from '#domain/tls';
import { withAbsolutePaths } from '#stores/home';

/** The same settings for a daemon, which runs in another folder. */
export function daemonEnvironment(env: Environment): Environment {
  const credentialFiles = CREDENTIAL_FILE_VARIABLES.flatMap((variable) => {
    const path = env[variable]?.trim();
    return path ? [[variable, resolve(path)] as const] : [];
  });
  return { ...withAbsolutePaths(env), ...Object.fromEntries(credentialFiles) };
}
