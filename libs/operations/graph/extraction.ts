import { FoundryError, messageOf } from '#domain/errors';
import type { Extractor } from '#domain/flows/config/graph-definitions';
import { checkFact, declared, type Fact, factKey, parseFactLine } from '#domain/graph/rows';
import { allowedEnvironment } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { runIn } from '#host/processes/supervision';
import { readLines, readTail } from '#stores/files/lines';
import { GraphDraft, withGraphLock } from '#stores/graph/graph-files';
import type { Site } from '../flows/site';
import { type OpenGraph, openGraph } from './open';
import { embedFacts } from './writing';

const GRACE_MS = 500;
const MOST_LINE_BYTES = 64 * 1024;

export interface Extraction {
  perExtractor: { name: string; rowsUpserted: number; rowsRemoved: number; durationMs: number }[];
  failure?: { reason: string; failedExtractor?: string; stderr?: string };
}

/** Runs extractors in order. The graph takes all that they report, or, if any fails, nothing. */
export async function extract(site: Site, names: readonly string[], label: string): Promise<Extraction> {
  const graph = openGraph(site.root);
  const reports = new Map<string, Map<string, Fact>>();
  const perExtractor: Extraction['perExtractor'] = [];
  for (const extractor of names.map((name) => declared(graph.config.extractors, 'extractor', name))) {
    const { name } = extractor;
    const { facts, durationMs, ...failure } = await runExtractor(site, graph, extractor, `${label}-${name}`);
    if (failure.reason !== undefined)
      return {
        perExtractor,
        failure: { failedExtractor: name, reason: failure.reason, stderr: failure.stderr },
      };
    reports.set(name, facts);
    perExtractor.push({ name, rowsUpserted: facts.size, rowsRemoved: 0, durationMs });
  }
  try {
    for (const facts of reports.values()) await embedFacts(site, graph, facts.values());
    const removed = await withGraphLock(site.root, () => store(site.root, graph, reports));
    return {
      perExtractor: perExtractor.map((each) => ({ ...each, rowsRemoved: removed.get(each.name) ?? 0 })),
    };
  } catch (error) {
    return { perExtractor, failure: { reason: `memory could not be saved: ${messageOf(error)}` } };
  }
}

function runExtractor(
  site: Site,
  { config }: OpenGraph,
  { command, timeoutMs, writes }: Extractor,
  label: string,
) {
  return site.supervise(label, async (supervision, name) => {
    const launch = {
      argv: ['/bin/sh', '-c', command],
      env: allowedEnvironment(site.env),
      deadline_ms: timeoutMs,
      grace_ms: GRACE_MS,
    };
    const { exit, files } = await runIn(site.place, supervision, name, launch);
    const facts = new Map<string, Fact>();
    const ending = (reason?: string) => ({
      facts,
      durationMs: exit.duration_ms,
      reason,
      stderr: supervision.redact(readTail(files.stderr, 4000)),
    });
    if (!succeeded(exit)) return ending(`it ${describeExit(exit, launch)}`);
    let number = 0;
    for (const { text } of readLines(files.stdout, 0, {
      unterminated: true,
      maxLineBytes: MOST_LINE_BYTES,
    })) {
      number++;
      try {
        const fact = parseFactLine(text);
        if (fact) checkFact(config, fact, writes);
        if (fact) facts.set(factKey(fact), fact);
      } catch (error) {
        if (!(error instanceof FoundryError)) throw error;
        return ending(`line ${number}: ${error.message}`);
      }
    }
    return ending();
  });
}

/** A row goes when its extractor no longer reports it, unless another still does. Rows that agents wrote belong to none. */
function store(
  root: string,
  { config }: OpenGraph,
  reports: ReadonlyMap<string, Map<string, Fact>>,
): Map<string, number> {
  const draft = new GraphDraft(root);
  const isReported = (key: string) =>
    [...config.extractors.keys()].some((name) => (reports.get(name) ?? draft.reported(name)).has(key));
  const removed = new Map<string, number>();
  for (const [name, facts] of reports) {
    const before = draft.reported(name);
    const vanished = [...before].filter(([key]) => !isReported(key));
    for (const [, [type = '', ...rest]] of vanished) {
      if (config.entityTypes.has(type)) draft.entities(type).delete(rest.join('\t'));
      else if (config.edgeTypes.has(type)) draft.edges(type).delete(rest.join('\t'));
    }
    removed.set(name, vanished.length);
    before.clear();
    for (const [key, fact] of facts) {
      before.set(key, key.split('\t'));
      draft.put(fact);
    }
  }
  draft.save();
  return removed;
}
