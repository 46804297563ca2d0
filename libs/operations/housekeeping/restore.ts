import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { namesIn } from '#stores/files/atomic';
import { persisting } from '#stores/files/json-store';
import { lockFile, lockHolder } from '#stores/files/lock';
import { type Home, resolveHome } from '#stores/home';
import type { ArchiveTotals } from '#stores/housekeeping/archive-format';
import { temporaryPath } from '#stores/housekeeping/home-files';
import { makeFolderUndoably, moveIn, planMoves } from '#stores/housekeeping/move-in';
import { completeProduct } from '#stores/housekeeping/product-files';
import { readArchive } from '#stores/housekeeping/read-archive';
import { openStores } from '#stores/stores';
import type { Context } from '../context';
import { futurePath, moveProjects } from './products';
import { type Adjustments, adjustRestoredItems } from './restored-items';

export interface RestoreReport extends ArchiveTotals, Adjustments {
  home: string;
  created_at: string;
  products: string[];
}

/** Unpacks and settles a backup beside the home's files, and only then moves it in among them. */
export async function restore(
  context: Context,
  file: string,
  onStep: (step: string) => void,
): Promise<RestoreReport> {
  const { home } = context;
  refuseWhileRunning(home);
  const cannotWrite = (cause: string) =>
    `cannot restore into ${home.root} (${cause}); check its permissions and free space`;
  return persisting(cannotWrite, async () => {
    const staged = resolveHome({ FOUNDRY_HOME: temporaryPath(join(home.root, 'restore')) });
    const unmake = makeFolderUndoably(staged.root);
    try {
      const { manifest, totals } = await readArchive(file, staged.root, onStep);
      const { products = [] } = manifest;
      for (const product of products) completeProduct(staged.products, product);
      // A collision is refused before any remote is asked.
      await planMoves(staged, home);
      onStep('comparing the ledger with trunk');
      const stagedContext = { ...context, ...openStores(staged, context.logger) };
      // A project that is a lost product follows its copy. Its trunk is read while that is still in the staged home.
      const lost = products.filter(({ path }) => !existsSync(path));
      await moveProjects(
        stagedContext,
        lost.map(({ name, path }) => [path, join(staged.products, name)]),
      );
      const adjustments = await adjustRestoredItems(stagedContext, home, manifest);
      await moveProjects(
        stagedContext,
        lost.map(({ name }) => [join(staged.products, name), futurePath(join(home.products, name))]),
      );
      const moves = await planMoves(staged, home);
      refuseWhileRunning(home);
      // No daemon can start on half a home.
      const lock = await lockFile(home.instanceLock, { waitMs: 200, holder: String(process.pid) });
      try {
        moveIn(moves);
      } finally {
        lock.release();
      }
      return {
        home: home.root,
        created_at: manifest.created_at,
        products: products.map(({ name }) => name),
        ...totals,
        ...adjustments,
      };
    } finally {
      for (const name of namesIn(staged.root))
        await rm(join(staged.root, name), { recursive: true, force: true });
      unmake();
    }
  });
}

function refuseWhileRunning(home: Home): void {
  if (lockHolder(home.instanceLock) !== undefined)
    throw precondition(`Foundry is running for ${home.root}; stop it with \`foundry down\` first`);
  const services = join(home.locks, 'services');
  for (const name of namesIn(services)) {
    if (lockHolder(join(services, name)) !== undefined)
      throw precondition(
        `a Foundry service is running for ${home.root} (it holds ${name}); stop every service first`,
      );
  }
}
