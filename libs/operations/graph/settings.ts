import { formatFrontmatter } from '#domain/documents/frontmatter';
import { FoundryError, invalid, precondition } from '#domain/errors';
import { EMBEDDINGS_KEY, parseGraphSettings } from '#domain/flows/config/graph-definitions';
import { relationFile, reportFile } from '#domain/graph/rows';
import { SETTINGS_FILE } from '#domain/graph/schema';
import { embed } from '#host/graph/embeddings';
import type { Site } from '../flows/site';
import { type Reshaping, reshape } from './reshaping';

type Place = Pick<Site, 'root' | 'env'>;

export async function initGraph({ root, env }: Place, embeddingsEnabled = true, probe = true) {
  const text = formatFrontmatter(
    { enabled: true, validation: 'strict', embeddings: { enabled: embeddingsEnabled } },
    "The settings of this project's graph.",
  );
  const create = (reshaping: Reshaping) => reshaping.create(SETTINGS_FILE, text);
  await reshape(root, create, false);
  if (embeddingsEnabled && probe)
    await embed(parseGraphSettings(SETTINGS_FILE, text).embeddings, env, ['probe']);
  await reshape(root, create);
  return { ok: true, path: SETTINGS_FILE };
}

/** Takes type files that were written by hand as the schema. */
export const acceptTypes = (root: string) => reshape(root, () => ({ ok: true }));

export function resetGraph(root: string, confirm: boolean) {
  if (!confirm) throw invalid('this deletes every row; call it with confirm: true');
  return reshape(root, ({ config, rows }) => {
    for (const type of [...config.entityTypes.keys(), ...config.edgeTypes.keys()])
      rows.removeFile(relationFile(type));
    for (const name of config.extractors.keys()) rows.removeFile(reportFile(name));
    return { ok: true };
  });
}

interface Model {
  model: string;
  dimensions: number;
  baseURL?: string;
  apiKey?: string;
}

/** Nothing is written until every entity has its new vector. A key that is given serves this call alone. */
export async function changeEmbeddingModel(
  { root, env }: Place,
  { model, dimensions, baseURL, apiKey }: Model,
) {
  const entitiesOf = ({ config, rows }: Reshaping) =>
    [...config.entityTypes.keys()].flatMap((type) => [...rows.entities(type).values()]);
  const edit = (reshaping: Reshaping) => {
    if (!reshaping.config.graph) throw precondition('memory is not enabled; call foundry_memory_init');
    const values = Object.entries({ enabled: true, model, dimensions, ...(baseURL && { baseURL }) });
    reshaping.edit(
      SETTINGS_FILE,
      ...values.map(([key, value]): [string[], unknown] => [['embeddings', key], value]),
    );
    return {
      settings: parseGraphSettings(SETTINGS_FILE, reshaping.textOf(SETTINGS_FILE)).embeddings,
      entities: entitiesOf(reshaping),
    };
  };
  const { settings, entities } = await reshape(root, edit, false);
  const texts = [...new Set(['probe', ...entities.map(({ name, value }) => value || name)])];
  const vectors = await embed(settings, apiKey ? { [EMBEDDINGS_KEY]: apiKey } : env, texts);
  const byText = new Map(texts.map((text, index) => [text, vectors[index]]));
  return reshape(root, (reshaping) => {
    const current = edit(reshaping).entities;
    for (const entity of current) entity.embedding = byText.get(entity.value || entity.name);
    if (current.some(({ embedding }) => !embedding))
      throw new FoundryError('UNAVAILABLE', 'the graph changed meanwhile, so nothing was written; try again');
    return {
      ok: true,
      model,
      dimensions,
      embedded: current.length,
      ...(apiKey && { note: `The key was not saved; set ${EMBEDDINGS_KEY}.` }),
    };
  });
}
