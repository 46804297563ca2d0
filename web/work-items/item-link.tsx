import { Link } from 'wouter';
import { oneLine } from '#domain/text';
import type { WorkItem } from '#proto/foundry';

export const titleOf = ({ objective }: WorkItem) =>
  oneLine(objective.trim().slice(0, 1000).split('\n')[0] ?? '', 140);

/** A formation or a dry run settles as landed too, and "landed" would promise a commit. */
export const stateOf = ({ state, landed_commit }: WorkItem) =>
  state === 'landed' && !landed_commit ? 'done' : state;

export const ItemLink = ({ item }: { item: WorkItem }) => (
  <Link className="title" href={`/items/${item.id}`}>
    {titleOf(item) || item.id}
  </Link>
);
