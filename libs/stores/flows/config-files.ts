import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { type FlowConfig, readConfig } from '#domain/flows/config/config';
import { CONFIG_DIR } from '#domain/flows/config/fields';
import { configProblems } from '#domain/flows/config/problems';
import { existsWithoutLinks, readPlainFile } from '../scoped/plain-files';

export const hasFlows = (root: string) =>
  statSync(join(root, CONFIG_DIR), { throwIfNoEntry: false })?.isDirectory() === true;

export function configFiles(root: string): Record<string, Buffer> {
  if (!existsWithoutLinks(root, CONFIG_DIR))
    throw precondition(`${root} has no ${CONFIG_DIR}/ folder; run \`foundry flow init\``);
  const paths = readdirSync(join(root, CONFIG_DIR), { recursive: true, encoding: 'utf8' }).filter((path) =>
    path.endsWith('.md'),
  );
  return Object.fromEntries(
    paths.map((path) => [`${CONFIG_DIR}/${path}`, readPlainFile(root, `${CONFIG_DIR}/${path}`)]),
  );
}

function refuseAny(problems: readonly string[]): void {
  const more = problems.length > 1 ? ` (\`foundry flow check\` lists ${problems.length - 1} more)` : '';
  if (problems[0] !== undefined) throw precondition(problems[0] + more);
}

/** A config whose every file can be read. While it is being written, one file may still name another that is missing. */
export function readableConfig(root: string): FlowConfig {
  const { config, unreadable } = readConfig(configFiles(root));
  refuseAny([...unreadable.values()]);
  return config;
}

/** A config with no fault at all, as running a flow needs. */
export function soundConfig(root: string): FlowConfig {
  const read = readConfig(configFiles(root));
  refuseAny(configProblems(read));
  return read.config;
}

/** What the config says that has no effect. A project without flows says nothing. */
export const configWarnings = (root: string) =>
  hasFlows(root) ? readConfig(configFiles(root)).warnings : [];
