import { type EdgeRow, edgeKey } from './rows';

const MOST_NODES = 5000;

export interface Node {
  type: string;
  name: string;
}

export type Edge = EdgeRow & { edge_type: string };

/** Walks edges in both directions. `edgesAt` gives those that touch a node. */
export function walk(
  start: Node,
  depth: number,
  edgesAt: (node: Node) => Edge[],
): { nodes: Node[]; edges: Edge[]; truncated: boolean } {
  const keyOf = ({ type, name }: Node) => `${type}\t${name}`;
  const nodes = new Map([[keyOf(start), start]]);
  const edges = new Map<string, Edge>();
  const result = (truncated: boolean) => ({
    nodes: [...nodes.values()],
    edges: [...edges.values()],
    truncated,
  });
  for (let [step, frontier] = [0, [start]]; step < depth && frontier.length > 0; step++) {
    const next: Node[] = [];
    for (const edge of frontier.flatMap(edgesAt)) {
      if (nodes.size >= MOST_NODES) return result(true);
      edges.set(`${edge.edge_type}\t${edgeKey(edge)}`, edge);
      for (const node of [
        { type: edge.from_type, name: edge.from_name },
        { type: edge.to_type, name: edge.to_name },
      ]) {
        if (!nodes.has(keyOf(node))) next.push(node);
        nodes.set(keyOf(node), node);
      }
    }
    frontier = next;
  }
  return result(false);
}

export function cosineDistance(a: readonly number[], b: readonly number[]): number {
  const dot = (left: readonly number[], right: readonly number[]) =>
    left.reduce((sum, value, index) => sum + value * (right[index] ?? 0), 0);
  return 1 - dot(a, b) / (Math.sqrt(dot(a, a) * dot(b, b)) || 1);
}
