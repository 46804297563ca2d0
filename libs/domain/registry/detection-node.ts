import { posix } from 'node:path';
import { listAt, textAt, tryParseJson, valueAt } from '../json';
import { shellWord } from '../text';
import { nodeInputs } from './detection-inputs';
import { check, type Detector, type RepositoryFiles } from './detection-types';

const SCRIPTS = ['lint', 'typecheck', 'build', 'test'];

interface PackageManager {
  tool: string;
  install?: string;
  /** Runs a script in every workspace that has it. */
  everywhere?(script: string): string;
}

function packageManagerOf({ names, manifests }: RepositoryFiles, root: unknown): PackageManager {
  const declared = textAt(root, 'packageManager') ?? '';
  const uses = (tool: string, ...files: string[]) =>
    declared === '' ? files.some((file) => names.includes(file)) : declared.startsWith(`${tool}@`);
  if (uses('pnpm', 'pnpm-lock.yaml', 'pnpm-workspace.yaml')) {
    return {
      tool: 'pnpm',
      install: `pnpm install ${names.includes('pnpm-lock.yaml') ? '--frozen-lockfile' : '--no-lockfile'}`,
      everywhere: (script) => `pnpm --recursive run ${script}`,
    };
  }
  if (uses('yarn', 'yarn.lock', '.yarnrc.yml')) {
    const berry = declared === '' ? names.includes('.yarnrc.yml') : !declared.startsWith('yarn@1.');
    const frozen = berry ? ' --immutable' : ' --frozen-lockfile';
    return {
      tool: 'yarn',
      install: `yarn install${names.includes('yarn.lock') ? frozen : ''}`,
      // Classic's `workspaces run` fails on a workspace without the script, and Yarn 3 has `foreach` only as a plugin.
      everywhere: /^yarn@([4-9]|\d\d)/.test(declared)
        ? (script) => `yarn workspaces foreach --all --topological-dev run ${script}`
        : undefined,
    };
  }
  const locked = names.includes('package-lock.json') || names.includes('npm-shrinkwrap.json');
  const needed = /"((devD|d)ependencies|workspaces)"/.test(manifests['package.json'] ?? '');
  return {
    tool: 'npm',
    install: locked ? 'npm ci' : needed ? 'npm install --no-package-lock' : undefined,
    everywhere: (script) => `npm run ${script} --workspaces --if-present`,
  };
}

/** The folders of the workspaces that the root's patterns select. */
function workspacesOf({ manifests }: RepositoryFiles, root: unknown): string[] {
  const listed =
    /^packages:(.*(?:\r?\n(?:[ \t#-].*)?)*)/m.exec(manifests['pnpm-workspace.yaml'] ?? '')?.[1] ?? '';
  const patterns = [
    ...listAt(root, 'workspaces'),
    ...listAt(valueAt(root, 'workspaces'), 'packages'),
    ...(listed.replace(/#.*/g, '').match(/[\w!*.@][\w*./@-]*/g) ?? []),
  ].filter((pattern) => typeof pattern === 'string');
  const selects = (folder: string, negated: boolean) =>
    patterns.some(
      (pattern) =>
        pattern.startsWith('!') === negated && globOf(pattern.replace(/^!/, '')).test(`${folder}/`),
    );
  return Object.keys(manifests)
    .filter((path) => path.endsWith('/package.json'))
    .map((path) => posix.dirname(path))
    .filter((folder) => selects(folder, false) && !selects(folder, true));
}

function globOf(pattern: string): RegExp {
  const segments = pattern.split('/').filter((segment) => segment !== '' && segment !== '.');
  const literal = (segment: string) => segment.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '[^/]*');
  return new RegExp(
    `^${segments.map((segment) => (segment === '**' ? '(.+/)?' : `${literal(segment)}/`)).join('')}$`,
  );
}

export const detectNode: Detector = (files) => {
  const manifestIn = (folder: string) =>
    tryParseJson(files.manifests[posix.join(folder, 'package.json')]?.trim() ?? '');
  if (files.manifests['package.json'] === undefined) return undefined;
  const root = manifestIn('.');
  const { tool, install, everywhere } = packageManagerOf(files, root);
  const workspaces = workspacesOf(files, root);
  const checks = SCRIPTS.flatMap((name) => {
    const scriptIn = (folder: string) => textAt(manifestIn(folder), 'scripts', name);
    // `npm init` writes a test script that only ever fails.
    const has = (folder: string) => scriptIn(folder)?.includes('no test specified') === false;
    if (has('.')) return check(name, name === 'test' ? `${tool} test` : `${tool} run ${name}`);
    const members = workspaces.filter(has);
    if (members.length === 0) return [];
    const anyPlaceholder = ['.', ...workspaces].some(
      (folder) => scriptIn(folder) !== undefined && !has(folder),
    );
    const oneByOne = members.map((folder) => `(cd ${shellWord(folder)} && ${tool} run ${name})`).join(' && ');
    return check(name, (!anyPlaceholder && everywhere?.(name)) || oneByOne);
  });
  const inputs = nodeInputs(files, workspaces);
  return {
    stack: 'typescript',
    checks,
    setup: install ? [install] : [],
    ...(install && inputs.length > 0 && { setup_inputs: inputs }),
  };
};
