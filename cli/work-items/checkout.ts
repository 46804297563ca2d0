import { existsSync, readdirSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { precondition } from '#domain/errors';
import { shellWord } from '#domain/text';
import { withDaemon } from '../client/connect';
import { defineCommand, ORIGIN_OPTION, originOf, requiredWord } from '../command';
import { showPlain } from '../output/terminal';
import { ID_POSITIONAL, itemIdFor, shortId } from './lookup';

export const checkoutCommand = defineCommand({
  command: 'checkout <id> <folder>',
  describe: "Put an open item's work in a folder, for you to finish",
  builder: (yargs) =>
    yargs
      .positional('id', ID_POSITIONAL)
      .positional('folder', requiredWord('A new or empty folder, which becomes a git worktree'))
      .option('origin', ORIGIN_OPTION)
      .example('foundry queue checkout 3f9c ../myapp-fix', 'Commit there, and then: foundry queue land 3f9c'),
  async handler(args) {
    const folder = resolve(args.folder);
    const stats = statSync(folder, { throwIfNoEntry: false });
    if (stats && (!stats.isDirectory() || readdirSync(folder).length > 0))
      throw precondition(`${folder} is in use; give a new or an empty folder`);
    const { id, repository, branch } = await withDaemon(args, async (daemon) => {
      const request = { id: await itemIdFor(daemon, args.id), operator_origin: originOf(args.origin) };
      return { ...request, ...(await daemon.extensions.checkoutWorkItem(request)) };
    });
    // It runs here and not in the daemon, so that the files are the owner's, and their hooks and filters apply.
    const { Git } = await import('#host/git/git');
    const git = new Git(repository);
    const holder = await git.run(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`]);
    if (holder && existsSync(holder))
      throw precondition(`the work of ${id} is checked out in ${holder} already; go on there`);
    // git still counts a worktree whose folder was deleted by hand.
    await git.run(['worktree', 'add', '--quiet', ...(holder ? ['--force'] : []), '--', folder, branch], {
      hooks: true,
    });
    const text = [
      `The work of ${shortId(id)} is in ${folder}, on ${branch}.`,
      `Commit your changes there, and land it with: foundry queue land ${shortId(id)}`,
      `Afterwards: git -C ${shellWord(repository)} worktree remove ${shellWord(folder)}`,
    ];
    showPlain(args, { id, folder, branch }, text.join('\n'));
  },
});
