import { precondition } from '#domain/errors';
import type { FlowConfig } from '#domain/flows/config/config';
import type { Embeddings } from '#domain/flows/config/graph-definitions';
import type { Access } from '#domain/graph/rows';
import { driftOf, SETTINGS_FILE } from '#domain/graph/schema';
import { readableConfig } from '#stores/flows/config-files';
import { readWork } from '#stores/flows/work-files';
import { readSchema } from '#stores/graph/graph-files';

export interface OpenGraph {
  config: FlowConfig;
  access: Access;
  /** Unset while they are off. */
  embeddings?: Embeddings;
}

/** The graph's types, and what the cycle under way may do with them. */
export function openGraph(root: string): OpenGraph {
  const config = readableConfig(root);
  if (!config.graph?.enabled)
    throw precondition(
      `memory is not enabled; call foundry_memory_init, or set "enabled: true" in ${SETTINGS_FILE}`,
    );
  const schema = readSchema(root);
  const [drift] = config.graph.validation === 'strict' ? driftOf(config, schema) : [];
  if (drift) throw precondition(`${drift.message}; undo that, or run \`foundry graph accept\``);
  const cycle = readWork(root)?.settings.cycle;
  const { embeddings } = config.graph;
  const { model = embeddings.model, dimensions = embeddings.dimensions } = schema.embeddings ?? {};
  if (embeddings.enabled && (model !== embeddings.model || dimensions !== embeddings.dimensions))
    throw precondition(
      `the rows were embedded by ${model}; put that back in ${SETTINGS_FILE}, and call foundry_memory_change_embedding_model`,
    );
  return {
    config,
    access: cycle === undefined ? undefined : (config.cycles.get(cycle)?.memory ?? { read: [], write: [] }),
    embeddings: embeddings.enabled ? embeddings : undefined,
  };
}
