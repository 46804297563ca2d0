import type { Edge } from '../graph/neighbours';
import type { FlowConfig } from './config/config';
import type { Flow } from './config/definitions';

/** Names are users' text, so each node gets a number, and its label has no character that Mermaid reads. */
function chart(
  labels: readonly string[],
  arrows: readonly [from: string, label: string, to: string][],
): string {
  const names = [...new Set([...labels, ...arrows.flatMap(([from, , to]) => [from, to])])];
  const quoted = (text: string) =>
    `"${text.replace(/[^\p{L}\p{N} ._/:-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;
  return [
    'flowchart LR',
    ...names.map((name, index) => `  n${index}[${quoted(name)}]`),
    ...arrows.map(
      ([from, label, to]) => `  n${names.indexOf(from)} -->|${quoted(label)}| n${names.indexOf(to)}`,
    ),
  ].join('\n');
}

export function flowChart({ cycles }: FlowConfig, flow: Flow): string {
  const members = flow.cycles.flatMap(({ id }) => cycles.get(id) ?? []);
  return chart(
    members.map(({ id }) => id),
    members.flatMap(({ id, outputType, targets }) =>
      targets.map((target): [string, string, string] => [id, outputType, target]),
    ),
  );
}

export const graphChart = (start: string, edges: readonly Edge[]) =>
  chart(
    [start],
    edges.map((edge) => [
      `${edge.from_type}: ${edge.from_name}`,
      edge.edge_type,
      `${edge.to_type}: ${edge.to_name}`,
    ]),
  );
