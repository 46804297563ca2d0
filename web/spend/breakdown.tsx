import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { tokensOf } from '#domain/spend/describe';
import { plural } from '#domain/text';
import { useCall } from '../api/calls';
import { Row, Rows, Section } from '../parts/layout';
import { Loaded } from '../parts/states';
import { costOf } from '../parts/text';
import { ItemLink } from '../work-items/item-link';

const AT_FIRST = 8;
const MORE = 25;

/** A project that has been removed, or was never registered, has no page. */
function ProjectName({ name }: { name: string }) {
  const isRegistered = useCall('registryList', {}).data?.projects.some((project) => project.name === name);
  if (!isRegistered) return name;
  return (
    <Link className="title" href={`/projects/${encodeURIComponent(name)}`}>
      {name}
    </Link>
  );
}

/** What a command launches by itself is paid for under a name that is no item's. */
function ItemName({ id }: { id: string }) {
  const item = useCall('getWorkItem', { id }, id.startsWith('wi_')).data?.item;
  return item ? <ItemLink item={item} /> : id;
}

const NAMES: Record<string, (key: string) => ReactNode> = {
  project: (name) => <ProjectName name={name} />,
  item: (id) => <ItemName id={id} />,
};

export function Breakdown({ since, by }: { since: string; by: 'day' | 'project' | 'provider' | 'item' }) {
  const [shown, setShown] = useState(AT_FIRST);
  return (
    <Section title={`By ${by}`} note={by === 'day' ? 'newest first' : 'costliest first'}>
      <Loaded query={useCall('getSpend', { since, by })}>
        {({ rows }) => (
          <>
            <Rows>
              {(by === 'day' ? rows.toReversed() : rows).slice(0, shown).map(({ key, spend }) => (
                <Row
                  key={key}
                  title={NAMES[by]?.(key) ?? key}
                  meta={[
                    plural(spend?.sessions ?? 0, 'session'),
                    tokensOf(spend) > 0 && `${tokensOf(spend).toLocaleString('en')} tokens`,
                  ]}
                  end={costOf(spend)}
                />
              ))}
            </Rows>
            {rows.length > shown && (
              <div className="actions below">
                <button type="button" className="quiet" onClick={() => setShown(shown + MORE)}>
                  Show more ({shown} of {rows.length.toLocaleString('en')})
                </button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}
