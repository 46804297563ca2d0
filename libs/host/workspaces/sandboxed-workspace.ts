import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ProcessExit } from '#domain/processes/exit';
import type { SandboxAccess } from '#domain/sandbox/access';
import { replaceFile } from '#stores/files/atomic';
import { readOrEmpty } from '#stores/files/if-possible';
import { thisMachine } from '../processes/machine';
import type { PlacedLaunch } from '../processes/place';
import { findSandboxTools, makeConfiningScript, programsOf } from '../sandbox/confinement';
import { mountsFor } from '../sandbox/mounts';
import { runInSandbox } from '../sandbox/sandboxed-place';
import { type Checkout, CONFINE } from './checkout';
import { PINNED } from './hooks';
import { type LocalAddress, LocalWorkspace } from './local-workspace';

export interface SandboxTerms {
  access: SandboxAccess;
  /** Foundry's own files and the owner's repositories, wherever they lie. */
  hidden: readonly string[];
  /** The project's folder for caches and conversations. */
  kept: string;
}

/**
 * A workspace whose processes run in a sandbox. They can write its repository's config, so every git command that
 * Foundry runs in that repository is confined as well.
 */
export class SandboxedWorkspace extends LocalWorkspace {
  override readonly isSandboxed = true;

  constructor(
    address: LocalAddress,
    private readonly terms: SandboxTerms,
  ) {
    super(address);
  }

  /** What a sandbox must show of it. */
  get mounted() {
    const checkout = this.made();
    const { files, repository, mirror } = checkout.parts;
    const read = [mirror.folder, join(mirror.folder, 'lfs'), checkout.note(PINNED)];
    return { work: { files, repository }, read };
  }

  override async run(
    sessionFolder: string,
    launch: PlacedLaunch,
    onTick: (awakeMs: number) => void,
  ): Promise<ProcessExit> {
    const sandbox = { ...this.terms, ...this.mounted };
    return runInSandbox(sandbox, sessionFolder, await this.place.resolve(launch), onTick);
  }

  /** The script names this machine's folders and programs, so a worker on another writes its own. */
  protected override async confine(checkout: Checkout): Promise<void> {
    const [script, heading] = [
      checkout.note(CONFINE),
      `Runs its arguments in the sandbox, on ${thisMachine()}`,
    ];
    if (readOrEmpty(script).includes(heading)) return;
    const { files, gitFolder, repository, mirror } = checkout.parts;
    const tools = findSandboxTools(process.env);
    // Only what exists can be mounted.
    await checkout.change(() => {
      for (const folder of [files, checkout.note('submodules')]) mkdirSync(folder, { recursive: true });
    });
    const mounts = mountsFor({
      env: process.env,
      programs: programsOf(tools),
      // A filter finds its keys and its settings in Foundry's git folder.
      read: [
        mirror.folder,
        gitFolder,
        checkout.settingsFile,
        checkout.note('submodules'),
        ...(this.terms.access.read ?? []),
      ],
      write: [files, repository],
      hidden: this.terms.hidden,
    });
    const text = await makeConfiningScript({ tools, mounts }, files, heading);
    await checkout.change(() => {
      replaceFile(script, text);
      chmodSync(script, 0o700);
    });
  }
}
