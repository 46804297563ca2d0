import { join } from 'node:path';
import { textOfFile } from '#domain/documents/frontmatter';
import { messageOf, notFound, precondition } from '#domain/errors';
import { readConfig } from '#domain/flows/config/config';
import { CONFIG_DIR, checkId } from '#domain/flows/config/fields';
import { configProblems } from '#domain/flows/config/problems';
import { EXAMPLE_FILES } from '#domain/flows/example';
import { driftOf } from '#domain/graph/schema';
import { listSome } from '#domain/text';
import { commitPaths } from '#host/flows/changes';
import { assertRepository } from '#host/git/trunk';
import { changeFiles } from '#stores/files/file-set';
import { configFiles, readableConfig } from '#stores/flows/config-files';
import { flowFolder, withFlowLock } from '#stores/flows/flow-state';
import { readSchema } from '#stores/graph/graph-files';
import { existsWithoutLinks } from '#stores/scoped/plain-files';
import { acceptTypes } from '../graph/settings';
import { gitOf, type Site } from './site';
import { uncommitted } from './workfile';

const PATHS = {
  artefact_type: 'artefacts/*/definition',
  appraiser: 'appraisers/*',
  flow: 'flows/*',
  cycle: 'cycles/*',
  law: 'laws/*',
};
export type DefinitionKind = keyof typeof PATHS;

export function pathOf(kind: DefinitionKind, name: string): string {
  checkId('the call', 'name', name);
  return `${CONFIG_DIR}/${PATHS[kind].replace('*', name)}.md`;
}

const save = (root: string, files: Record<string, string>) =>
  withFlowLock(root, () => changeFiles(root, join(flowFolder(root), 'work-staging'), files));

/** The faults that a file would have, or would give others. */
export function validateDefinition(root: string, path: string, text: string) {
  const files = configFiles(root);
  const known = configProblems(readConfig(files)).filter((problem) => !problem.startsWith(path));
  const read = readConfig({ ...files, [path]: Buffer.from(text) });
  const errors = configProblems(read).filter((problem) => !known.includes(problem));
  const warnings = read.warnings.length > 0 ? read.warnings : undefined;
  return errors.length === 0 ? { ok: true, warnings } : { ok: false, errors, warnings };
}

async function commitDefinition(site: Site, path: string, text: string, subject: string) {
  const validation = validateDefinition(site.root, path, text);
  if (!validation.ok) return validation;
  const dirty = (await uncommitted(site)).filter((file) => !file.startsWith(`${CONFIG_DIR}/`));
  if (dirty.length > 0)
    return { ok: false, errors: [`${listSome(dirty)} is not committed; commit or undo that first`] };
  await save(site.root, { [path]: `${text.trimEnd()}\n` });
  return { ok: true, path, sha: await commitPaths(gitOf(site), [path], subject) };
}

export async function createDefinition(site: Site, kind: DefinitionKind, name: string, body: string) {
  const path = pathOf(kind, name);
  if (existsWithoutLinks(site.root, path))
    return { ok: false, errors: [`${path} exists already; edit it, or choose another name`] };
  return commitDefinition(site, path, body, `Add the ${kind.replace('_', ' ')} ${name}`);
}

const textAt = (root: string, path: string) => textOfFile(path, configFiles(root)[path] ?? Buffer.of());
export const withHeading = (id: string, body: string) =>
  /^##\s/.test(body.trim()) ? body.trim() : `## ${id}\n\n${body.trim()}`;

export function addLaw(
  site: Site,
  name: string,
  body: string,
  target: { kind: string; file?: string; typeId?: string },
) {
  const { kind, file = '', typeId = '' } = target;
  const path =
    kind === 'global'
      ? pathOf('law', file.replace(/\.md$/, ''))
      : pathOf('artefact_type', typeId).replace(/definition\.md$/, 'laws.md');
  return commitDefinition(
    site,
    path,
    `${textAt(site.root, path).trim()}\n\n${withHeading(name, body)}`.trim(),
    `Add the law ${name}`,
  );
}

export function readLaw(root: string, id: string) {
  const law = readableConfig(root).laws.find((each) => each.id === id);
  if (!law) throw notFound(`there is no law "${id.slice(0, 100)}"; foundry_config_laws lists them`);
  return {
    ...law,
    markdown: textAt(root, law.file)
      .split('\n')
      .slice(law.lines[0] - 1, law.lines[1])
      .join('\n')
      .trim(),
  };
}

export function editLaw(site: Site, id: string, body: string) {
  const {
    file,
    lines: [first, last],
  } = readLaw(site.root, id);
  return commitDefinition(
    site,
    file,
    textAt(site.root, file)
      .split('\n')
      .toSpliced(first - 1, last - first + 1, withHeading(id, body), '')
      .join('\n'),
    `Change the law ${id}`,
  );
}

/** Every fault of the config and of the graph's schema. */
export async function checkConfig(root: string) {
  const read = readConfig(configFiles(root));
  const problems = configProblems(read, await gitOf({ root }).list(['ls-files', '-z']));
  const { config } = read;
  try {
    if (problems.length === 0 && config.graph?.enabled)
      problems.push(
        ...driftOf(config, readSchema(root)).map(
          ({ message }) => `${message}; undo that, or run \`foundry graph accept\``,
        ),
      );
  } catch (error) {
    problems.push(messageOf(error));
  }
  return {
    ok: problems.length === 0,
    problems,
    warnings: read.warnings,
    flows: [...config.flows.keys()],
    cycles: config.cycles.size,
    laws: config.laws.length,
  };
}

export async function writeExample(root: string) {
  await assertRepository(gitOf({ root }));
  if (existsWithoutLinks(root, CONFIG_DIR))
    throw precondition(`${join(root, CONFIG_DIR)} exists already; move it away to see the example`);
  await save(root, EXAMPLE_FILES);
  await acceptTypes(root);
  return { written: Object.keys(EXAMPLE_FILES) };
}
