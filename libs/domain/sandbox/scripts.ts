// The shell that runs around a sandboxed program.

import { posix } from 'node:path';
import type { Environment } from '../processes/environment';
import { shellWord } from '../text';
import type { GitSetting } from '../workspaces/git-config';

export interface Link {
  path: string;
  target: string;
}

export interface Entry {
  argv: readonly string[];
  cwd: string;
  variables: Environment;
  /** Links of the machine's that lie in a hidden folder, and lead to one that is shown. */
  links: readonly Link[];
  /** Folders in which a write should fail, rather than be lost with the sandbox. */
  sealed: readonly string[];
  /** Commands to start beside the program, each with the port that it will listen on. */
  listeners: readonly { port: number; argv?: readonly string[] }[];
}

const command = (argv: readonly string[]) => argv.map(shellWord).join(' ');

const relink = ({ path, target }: Link) =>
  `[ -e ${shellWord(path)} ] || { ${command(['mkdir', '-p', posix.dirname(path)])} && ${command(['ln', '-s', target, path])}; }`;

const awaitListener = (port: number) =>
  `until grep -qsE ':${port.toString(16).toUpperCase().padStart(4, '0')} 0+:0000 0A' /proc/net/tcp /proc/net/tcp6; do
  [ $((foundry_tries += 1)) -lt 10000 ] || { echo 'port ${port} could not be opened' >&2; exit 1; }
  sleep 0.002
done`;

/** The first thing to run inside. It writes to descriptor 3 when only the program is left to start. */
export function entryScript({ argv, cwd, variables, links, sealed, listeners }: Entry): string {
  return [
    'foundry_path=$PATH foundry_tries=0 PATH=/usr/bin:/bin:$PATH',
    ...listeners.flatMap((each) =>
      each.argv ? `${command(each.argv)} </dev/null >/dev/null 2>&1 3>&- &` : [],
    ),
    'mkdir -p "$HOME" /var/tmp 2>/dev/null',
    ...links.map(relink),
    ...(sealed.length > 0 ? [`${command(['chmod', 'a-w', ...sealed])} 2>/dev/null`] : []),
    ...listeners.map(({ port }) => awaitListener(port)),
    `cd ${shellWord(cwd)} || exit`,
    ...Object.entries(variables).flatMap(([name, value]) =>
      value === undefined ? [] : `export ${name}=${shellWord(value)}`,
    ),
    'PATH=$foundry_path; unset PWD OLDPWD SHLVL _',
    'echo >&3',
    `exec ${command(argv)} 3>&-`,
    '',
  ].join('\n');
}

/** All that git passes to the programs which it starts, and none of the logins that Foundry's own git has. */
const GIT_VARIABLES = [
  ...['PATH', 'HOME', 'LANG', 'LANGUAGE', 'LC_MESSAGES', 'GIT_CONFIG_PARAMETERS', 'GIT_PROTOCOL'],
  ...['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_NO_LAZY_FETCH'],
  ...['AUTHOR', 'COMMITTER'].flatMap((role) => [`GIT_${role}_NAME`, `GIT_${role}_EMAIL`]),
];

/** The command that `confiningScript` is given wrapped. */
export const runArguments = (links: readonly Link[]) =>
  [
    ...(links.length > 0 ? [`(PATH=/usr/bin:/bin:$PATH; ${links.map(relink).join('; ')})`] : []),
    'exec "$@"',
  ].join('; ');

/** A program that runs its arguments in the sandbox. `files` must exist for that, and its owner may have deleted it. */
export function confiningScript(wrapped: string, files: string, heading: string): string {
  const passed = GIT_VARIABLES.map((name) => `\${${name}+"${name}=$${name}"}`).join(' ');
  return `#!/bin/sh
# ${heading}
[ -d ${shellWord(files)} ] || mkdir -p ${shellWord(files)}
exec /usr/bin/env -i ${passed} ${wrapped} sh "$@"
`;
}

const DRIVER = /^(filter\.(?!lfs\.).+\.(clean|smudge|process)|merge\..+\.driver)$/s;

/** The owner's filters and merge drivers may run a file of the work, so they run through `confine` too. */
export function confineDrivers(settings: readonly GitSetting[], confine: string): GitSetting[] {
  return settings.map(([key, value]) => {
    if (!DRIVER.test(key) || value === '') return [key, value];
    // git fills in placeholders with quotes of its own, so they become arguments outside ours.
    const placeholders: string[] = [];
    const pattern = key.startsWith('merge') ? /(["']?)(%[OABLPSXY])\1/g : /()(%f)/g;
    const script = value.replace(pattern, (_match, _quote, name) => `"\${${placeholders.push(name)}}"`);
    return [key, [command([confine, 'sh', '-c', script, 'sh']), ...placeholders].join(' ')];
  });
}
