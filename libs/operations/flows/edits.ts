import { precondition } from '#domain/errors';
import { HISTORY_FILE } from '#domain/flows/workfile';
import { listSome } from '#domain/text';
import { changedSince } from '#host/flows/changes';
import { requireWork } from '#stores/flows/work-files';
import { gitOf, type Site } from './site';

/** The stages after a forge all judge the same bytes under the same laws, or one would vouch for what it never saw. */
export async function refuseUnjudgedEdits(site: Site): Promise<void> {
  const artefacts = requireWork(site.root).artefacts.map(({ file }) => file);
  if (artefacts.length === 0) return;
  const git = gitOf(site);
  const lastStage = await git.run(['rev-list', '-1', 'HEAD', '--', HISTORY_FILE]);
  const edited = (await changedSince(git, lastStage)).filter(
    (path) => artefacts.includes(path) || path.startsWith('foundry/'),
  );
  if (edited.length > 0)
    throw precondition(
      `${listSome(edited)} has changed since the last stage; undo that, or begin the cycle again`,
    );
}
