import { existsSync, renameSync, rmSync } from 'node:fs';
import { extname, join, posix } from 'node:path';
import { precondition } from '#domain/errors';
import { sha256 } from '#domain/ids';
import type { Artifact } from '#domain/scoped/artifacts';
import { type FileRef, type FrozenFile, RUNS_DIR } from '#domain/scoped/paths';

import { type Approval, type Enrollment, type Loaded, runNumberOf, type ScopedRun } from '#domain/scoped/run';
import { timestamp } from '#domain/time';
import { namesIn, replaceFile, syncFolder } from '../files/atomic';
import { formatStore } from '../files/json-store';
import { ReceiptStore } from '../receipts/receipt-store';
import { existsWithoutLinks } from './plain-files';
import { load, loadSealed, sealed } from './sealed';

const MOST_FROZEN_BYTES = 8 * 1024 * 1024;
const ABANDONED = 'abandoned.json';

export type ArtifactFolder = 'preparation' | 'reviews';

/** A workspace's runs, each in a private folder. Writers hold the guard. */
export class RunStore {
  constructor(readonly root: string) {}

  /** From the project's root. */
  pathOf(runId: string, ...names: string[]): string {
    return posix.join(RUNS_DIR, runId, ...names);
  }

  /** Oldest first. */
  ids(): string[] {
    existsWithoutLinks(this.root, RUNS_DIR);
    return namesIn(join(this.root, RUNS_DIR))
      .filter((name) => runNumberOf(name) > 0)
      .sort((a, b) => runNumberOf(a) - runNumberOf(b));
  }

  isAbandoned(runId: string): boolean {
    return existsSync(join(this.root, this.pathOf(runId, ABANDONED)));
  }

  load(runId: string): Loaded<ScopedRun> {
    const path = this.pathOf(runId, 'state.json');
    const loaded = loadSealed<ScopedRun>(this.root, path);
    return loaded.value && loaded.value.id !== runId
      ? { status: 'invalid', problem: `${path} is another run's` }
      : loaded;
  }

  /** The unfinished run, or else the last completed one. One that cannot be read is never taken for finished. */
  latest(): ScopedRun | undefined {
    const id = this.ids().findLast((each) => !this.isAbandoned(each));
    if (id === undefined) return undefined;
    const loaded = this.load(id);
    if (loaded.status === 'ok') return loaded.value;
    if (loaded.problem.endsWith('upgrade Foundry')) throw precondition(loaded.problem);
    throw precondition(
      `the run ${id} cannot be used, as ${loaded.problem.replace(/; mend it.*/, '')}; restore that file, or run \`foundry work abandon\``,
    );
  }

  active(): ScopedRun | undefined {
    const run = this.latest();
    return run?.status === 'completed' ? undefined : run;
  }

  /** The folder appears whole, so that no run ever lacks its enrollment. */
  create(run: ScopedRun, enrollment?: Enrollment): void {
    const staging = join(this.root, RUNS_DIR, '.starting');
    rmSync(staging, { recursive: true, force: true });
    const text = enrollment && sealed(enrollment);
    if (text) replaceFile(join(staging, 'enrollment.json'), text);
    replaceFile(join(staging, 'state.json'), sealed({ ...run, enrollment_sha256: text && sha256(text) }));
    renameSync(staging, join(this.root, this.pathOf(run.id)));
    syncFolder(join(this.root, RUNS_DIR));
  }

  save(run: ScopedRun): void {
    this.write(this.pathOf(run.id, 'state.json'), sealed({ ...run, updated_at: timestamp(Date.now()) }));
  }

  /** A file of its own, since a run whose state is spoilt must be abandoned without overwriting it. */
  abandon(runId: string): void {
    this.write(
      this.pathOf(runId, ABANDONED),
      formatStore({ version: 1, abandoned_at: timestamp(Date.now()) }),
    );
  }

  enrollment(runId: string): Loaded<Enrollment> {
    return loadSealed(this.root, this.pathOf(runId, 'enrollment.json'));
  }

  approval(runId: string): Loaded<Approval> {
    return loadSealed(this.root, this.pathOf(runId, 'approval.json'));
  }

  /** Each is also kept under its hash, which a Design or a review may name after it has been replaced. */
  saveApproval(approval: Approval): void {
    const text = sealed(approval);
    this.write(this.pathOf(approval.run_id, 'approvals', `${sha256(text)}.json`), text);
    const path = this.pathOf(approval.run_id, 'approval.json');
    if (this.approval(approval.run_id).status === 'invalid')
      rmSync(join(this.root, path), { recursive: true, force: true });
    this.write(path, text);
  }

  /** The run's own copies, which neither retention nor another home can take from it. */
  receipts(runId: string): ReceiptStore {
    return new ReceiptStore(join(this.root, this.pathOf(runId, 'evidence')));
  }

  /** Held by the process that verifies or completes the run. */
  activityLock(runId: string): string {
    return join(this.root, this.pathOf(runId, 'activity.lock'));
  }

  /** Keeps a copy that later edits of `original` do not reach. It counts for nothing until an artifact names it. */
  freeze(runId: string, folder: ArtifactFolder, original: string, bytes: Uint8Array): FrozenFile {
    const hash = sha256(bytes);
    // Under its own extension, a copy of a source file could be picked up by the project's test runner or compiler.
    const path = this.pathOf(
      runId,
      folder,
      'files',
      hash + (extname(original).toLowerCase() === '.png' ? '.png' : '.txt'),
    );
    this.write(path, bytes);
    return { original, path, sha256: hash };
  }

  /** It counts for nothing until the contract or the run names it. */
  saveArtifact(folder: ArtifactFolder, name: string, artifact: Artifact<unknown>): FileRef {
    const text = sealed(artifact);
    const hash = sha256(text);
    const path = this.pathOf(artifact.run_id, folder, `${name}-${hash.slice(0, 16)}.json`);
    this.write(path, text);
    return { path, sha256: hash };
  }

  /** It is `ok` only if it is this run's, of this kind, and it and each of its frozen files have their hashes. */
  loadArtifact<Report>(
    runId: string,
    folder: ArtifactFolder,
    name: string,
    ref: FileRef | undefined,
  ): Loaded<Artifact<Report>> {
    if (!ref) return { status: 'missing', problem: `there is no ${name}` };
    const spoilt = (problem: string) => ({ status: 'invalid', problem }) as const;
    if (ref.path !== this.pathOf(runId, folder, `${name}-${ref.sha256.slice(0, 16).replace(/\W/g, '')}.json`))
      return spoilt(`${ref.path} is no ${name} of this run`);
    const loaded = loadSealed<Artifact<Report>>(this.root, ref.path);
    if (loaded.status !== 'ok') return loaded;
    if (loaded.sha256 !== ref.sha256 || loaded.value.run_id !== runId)
      return spoilt(`${ref.path} was altered`);
    for (const { path, original, sha256 } of loaded.value.files) {
      const copy = load(this.root, path, () => undefined, MOST_FROZEN_BYTES);
      if (copy.sha256 !== sha256)
        return spoilt(
          `the frozen copy of ${original}, ${path}, is ${copy.status === 'missing' ? 'missing' : 'altered'}`,
        );
    }
    return loaded;
  }

  write(path: string, content: string | Uint8Array): void {
    existsWithoutLinks(this.root, path);
    replaceFile(join(this.root, path), content);
  }
}
