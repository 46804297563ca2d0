import { oneOf, text } from '#domain/documents/schema';
import { lawsFor } from '#domain/flows/config/config';
import { declared } from '#domain/graph/rows';
import { takes } from '#domain/memory/arguments';
import {
  addLaw,
  createDefinition,
  editLaw,
  pathOf,
  readLaw,
  validateDefinition,
  withHeading,
} from '#operations/flows/config-writing';
import { readableConfig } from '#stores/flows/config-files';
import type { Tool } from '../tool';
import { type DefineTool, TEXT } from './flow-tool';

type Named = { name: string; body: string };
const KINDS = ['artefact_type', 'appraiser', 'flow', 'cycle'] as const;
const NAMED = { name: text('Its id.'), body: text('The Markdown, with any frontmatter.') };

export const configTools = (tool: DefineTool): Tool[] => [
  tool<{ flowId: string }>(
    'config_flow',
    'read',
    'Returns a flow and its cycles.',
    takes({ flowId: TEXT }),
    ({ root }, { flowId }) => {
      const flow = declared(readableConfig(root).flows, 'flow', flowId);
      return { ...flow, cycles: flow.cycles.map(({ id }) => id) };
    },
  ),
  tool<{ cycleId: string }>(
    'config_cycle',
    'read',
    "Returns a cycle's output, inputs, targets and limits.",
    takes({ cycleId: TEXT }),
    ({ root }, { cycleId }) => declared(readableConfig(root).cycles, 'cycle', cycleId),
  ),
  tool<{ typeId: string }>(
    'config_artefact_type',
    'read',
    'Returns an artefact type and its file patterns.',
    takes({ typeId: TEXT }),
    ({ root }, { typeId }) => declared(readableConfig(root).artefactTypes, 'artefact type', typeId),
  ),
  tool<{ typeId?: string }>(
    'config_laws',
    'read',
    "Returns the general laws, and then a type's own.",
    takes({}, { typeId: TEXT }),
    ({ root }, { typeId }) => {
      const config = readableConfig(root);
      return lawsFor(config, typeId && declared(config.artefactTypes, 'artefact type', typeId).id);
    },
  ),
  tool<{ id: string }>(
    'config_read_law',
    'read',
    'Returns a law as it is written, with its validators.',
    takes({ id: TEXT }),
    ({ root }, { id }) => readLaw(root, id),
  ),
  tool('config_appraisers', 'read', 'Lists the appraisers.', takes({}), ({ root }) => [
    ...readableConfig(root).appraisers.values(),
  ]),
  ...[...KINDS, 'law' as const].map((kind) =>
    tool<Named>(
      `config_validate_${kind}`,
      'read',
      `Checks the text of a ${kind.replace('_', ' ')} against the config, and writes nothing.`,
      takes(NAMED),
      ({ root }, { name, body }) =>
        validateDefinition(root, pathOf(kind, name), kind === 'law' ? withHeading(name, body) : body),
    ),
  ),
  ...KINDS.map((kind) =>
    tool<Named>(
      `config_create_${kind}`,
      'config',
      `Validates a new ${kind.replace('_', ' ')} and commits it. It never overwrites one.`,
      takes(NAMED),
      (site, { name, body }) => createDefinition(site, kind, name, body),
    ),
  ),
  tool<Named & { target: { kind: string } }>(
    'config_add_law',
    'config',
    'Validates a new law and commits it: a global one into a file, or one for a typeId.',
    takes({
      ...NAMED,
      target: takes({ kind: oneOf(['global', 'type-specific']) }, { file: TEXT, typeId: TEXT }),
    }),
    (site, { name, body, target }) => addLaw(site, name, body, target),
  ),
  tool<{ id: string; body: string }>(
    'config_edit_law',
    'config',
    'Replaces a law, with its validators, and commits that.',
    takes({ id: TEXT, body: NAMED.body }),
    (site, { id, body }) => editLaw(site, id, body),
  ),
];
