import { useQuery } from '@tanstack/react-query';
import { plural } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import { ask } from '../api/calls';
import { Section } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { filesOf } from './patch';

const MOST_CHARACTERS = 300_000;
const MOST_LINES = 3000;
const RUNNING_REFRESH_MS = 5000;

/** A patch can be of any size, so only its beginning is read. */
async function beginningOf(path: string) {
  const reader = (await ask(path)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  for (
    let part = await reader?.read();
    part?.value !== undefined && text.length <= MOST_CHARACTERS;
    part = await reader?.read()
  )
    text += part.value;
  await reader?.cancel();
  const shown = text.slice(0, MOST_CHARACTERS).split('\n').slice(0, MOST_LINES).join('\n');
  return { files: filesOf(shown), cut: shown.length < text.length };
}

const CLASSES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

export function Diff({ item }: { item: WorkItem }) {
  const path = `/api/items/${item.id}/diff`;
  const hasWork =
    item.landed_commit ?? item.preservation_ref ?? (item.worktree_removed ? undefined : item.worktree);
  // Reading a workspace is work for git, so this keeps its own pace and ignores the events.
  const query = useQuery({
    queryKey: ['diff', item.id, item.state],
    queryFn: () => beginningOf(path),
    enabled: Boolean(hasWork),
    staleTime: 'static',
    refetchInterval: item.state === 'running' && RUNNING_REFRESH_MS,
  });
  if (!hasWork) return <Empty>It has changed no file{item.settled_at ? '' : ' yet'}.</Empty>;
  return (
    <Loaded query={query}>
      {({ files, cut }) => (
        <Section
          title={plural(files.length, 'file')}
          note={
            <a href={path} download={`${item.id}.patch`}>
              Download the patch
            </a>
          }
        >
          <div className="cards">
            {files.map(({ name, notes, added, removed, body }) => (
              <details key={`${name}${notes}`} className="panel file" open>
                <summary>
                  <code>{name}</code>{' '}
                  <span className="muted">{[`+${added} −${removed}`, ...notes].join(' · ')}</span>
                </summary>
                <div className="patch">
                  {body.map(({ text, number }) => (
                    <div key={number} className={CLASSES[text.charAt(0)]}>
                      {text}
                    </div>
                  ))}
                </div>
              </details>
            ))}
            {cut && <Empty>The rest is too long to show. Download the patch for all of it.</Empty>}
          </div>
        </Section>
      )}
    </Loaded>
  );
}
