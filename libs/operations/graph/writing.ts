import { FoundryError, messageOf, precondition } from '#domain/errors';
import { baseOf } from '#domain/flows/stages';
import { checkFact, type EdgeRow, edgeKey, type Fact } from '#domain/graph/rows';
import { embed } from '#host/graph/embeddings';
import { within } from '#host/processes/fence';
import { readFlowState } from '#stores/flows/flow-state';
import { GraphDraft, withGraphLock } from '#stores/graph/graph-files';
import { failFlow, refuseIfFailed } from '../flows/failure';
import type { Site } from '../flows/site';
import { type OpenGraph, openGraph } from './open';

/** Gives each entity its embedding. One whose value has not changed keeps the one that it has. */
export async function embedFacts(
  { root, env }: Site,
  { embeddings }: OpenGraph,
  facts: Iterable<Fact>,
): Promise<void> {
  if (!embeddings) return;
  const stored = new GraphDraft(root);
  const wanting = [];
  for (const fact of facts) {
    if (!('entity' in fact)) continue;
    const { value, embedding } = stored.entities(fact.type).get(fact.entity.name) ?? {};
    if (embedding && value === fact.entity.value) fact.entity.embedding = embedding;
    else wanting.push(fact.entity);
  }
  const vectors = await embed(
    embeddings,
    env,
    wanting.map(({ name, value }) => value || name),
  );
  for (const [index, entity] of wanting.entries()) entity.embedding = vectors[index];
}

/** A write reaches the relation files at once, so a restart in the middle of a stage loses none. */
async function write(site: Site, facts: readonly Fact[], apply: (draft: GraphDraft) => void) {
  const { root } = site;
  refuseIfFailed(root);
  const graph = openGraph(root);
  const { active } = readFlowState(root);
  if (active && baseOf(active.stage) !== 'forge')
    throw precondition(`${active.stage} may not write memory; only forge and the extractors do`);
  for (const fact of facts) checkFact(graph.config, fact, graph.access?.write);
  await embedFacts(site, graph, facts);
  try {
    await within(site.fence, () =>
      withGraphLock(root, () => {
        const draft = new GraphDraft(root);
        apply(draft);
        draft.save();
      }),
    );
  } catch (error) {
    if (!active || error instanceof FoundryError) throw error;
    return failFlow(site, `memory could not be saved: ${messageOf(error)}`);
  }
  return { ok: true };
}

export const putFacts = (site: Site, facts: readonly Fact[]) =>
  write(site, facts, (draft) => {
    for (const fact of facts) draft.put(fact);
  });

export const removeEdge = (site: Site, type: string, edge: EdgeRow) =>
  write(site, [{ type, edge }], (draft) => draft.edges(type).delete(edgeKey(edge)));
