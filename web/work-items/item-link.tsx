import stripAnsi from 'strip-ansi';
import { Link } from 'wouter';
import { isQuoted, reasonOf } from '#domain/dashboard/item-wording';
import { oneLine } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import { Sentence } from '../parts/text';

export { stateOf } from '#domain/dashboard/item-wording';

export const titleOf = ({ objective }: WorkItem) =>
  oneLine(objective.trim().slice(0, 1000).split('\n')[0] ?? '', 140);

/** `tab` leads to that part of the item's page. */
export const ItemLink = ({ item, tab }: { item: WorkItem; tab?: string }) => (
  <Link className="title" href={`/items/${item.id}${tab ? `/${tab}` : ''}`}>
    {titleOf(item) || item.id}
  </Link>
);

/** Why the item is as it is, as inline text. */
export const Reason = ({ item }: { item: WorkItem }) =>
  isQuoted(item) ? stripAnsi(reasonOf(item)) : <Sentence text={reasonOf(item)} />;
