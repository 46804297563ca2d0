import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CYCLE_DONE } from '#domain/flows/attestation';
import type { FlowConfig } from '#domain/flows/config/config';
import type { Cycle } from '#domain/flows/config/definitions';
import { type FeedbackItem, isUnresolved, ROUTER } from '#domain/flows/feedback';
import { matcherOf } from '#domain/flows/patterns';
import { baseOf } from '#domain/flows/stages';
import {
  type Artefact,
  finishedStages,
  type HistoryEntry,
  WORK_FILES,
  type Work,
} from '#domain/flows/workfile';
import { declared, reportFile, writableFiles } from '#domain/graph/rows';
import { listSome, oneLine } from '#domain/text';
import { timestamp } from '#domain/time';
import { commitPaths } from '#host/flows/changes';
import { type EndedStage, saveFlowState } from '#stores/flows/flow-state';
import { saveWorkFiles } from '#stores/flows/work-files';
import { gitOf, type Site } from './site';
import { uncommitted } from './workfile';

/** A cycle's three files, while the orchestrator has the lock. */
export class CycleRecord {
  constructor(
    private readonly site: Site,
    public work: Work,
    readonly history: HistoryEntry[],
    public feedback: FeedbackItem[],
  ) {}

  async commit(subject: string, paths: readonly string[] = [], trailer = ''): Promise<void> {
    saveWorkFiles(this.site.root, this);
    const message = `[${this.work.settings.cycle}] ${oneLine(subject, 200)}\n\n${trailer}`;
    await commitPaths(gitOf(this.site), [...WORK_FILES, ...paths], message);
  }

  /** What a stage changed that it may not. */
  async straysOf(
    { stage, baseSha }: EndedStage,
    config: FlowConfig,
    cycle: Cycle,
  ): Promise<{ own: string[]; strays: string[] }> {
    const base = baseOf(stage);
    const isArtefact = matcherOf(
      declared(config.artefactTypes, 'artefact type', cycle.outputType).filePatterns,
    );
    const data = [
      ...writableFiles(config, cycle.memory.write),
      ...(base === 'assay' ? cycle.extractors.map(reportFile) : []),
    ];
    // However wide its globs, forge never writes the laws that judge it.
    const allowed = (path: string) =>
      ((base === 'forge' || base === 'assay') && data.includes(path)) ||
      (base === 'forge' && isArtefact(path) && !/^\.?foundry(-memory)?\//.test(path));
    const changed = (await uncommitted(this.site, baseSha)).filter((path) => !WORK_FILES.includes(path));
    // What an interrupted or blocked forge left on the branch is this one's, even if it finds nothing to change.
    const inherited = base === 'forge' && this.site.base ? await uncommitted(this.site, this.site.base) : [];
    return {
      own: [...new Set([...changed, ...inherited])].filter(allowed),
      strays: changed.filter((path) => !allowed(path)),
    };
  }

  /** Registers what the stage wrote, adds it to the history, and commits it. A crash may make this run twice. */
  async finalise(ended: EndedStage, own: string[], { id: cycle, outputType: type }: Cycle): Promise<void> {
    const { stage, summary, receipt, tokenHash, fault } = ended;
    const run = tokenHash.slice(0, 16);
    if (!this.history.some((entry) => entry.run === run)) {
      const files = new Set([
        ...this.work.artefacts.map(({ file }) => file),
        ...own.filter((path) => !path.startsWith('foundry-memory/')),
      ]);
      const present = [...files].filter((file) => existsSync(join(this.site.root, file)));
      this.work = {
        ...this.work,
        artefacts: present.map((file): Artefact => ({ file, type, cycle, status: 'draft' })),
      };
      this.note({ stage: ROUTER, route: stage, comment: `routed to ${stage}` });
      this.note({ stage, comment: summary, changed_files: own, receipt, run });
      // In the same write, so that no crash can leave the stage counted and its fault forgotten.
      if (fault !== undefined) this.noteEnding('blocked', fault);
    }
    await this.commit(`${stage}: ${summary}`, own);
    saveFlowState(this.site.root, {});
  }

  async end(route: 'done' | 'blocked', comment: string): Promise<void> {
    this.noteEnding(route, comment);
    await this.commitEnding(route, comment);
  }

  private noteEnding(route: 'done' | 'blocked', comment: string): void {
    this.work = {
      ...this.work,
      artefacts: this.work.artefacts.map((artefact) => ({ ...artefact, status: route })),
    };
    this.note({ stage: ROUTER, route, comment });
  }

  async commitEnding(route: string, comment: string): Promise<void> {
    await this.commit(
      `${route}: ${comment}`,
      [],
      route === 'done' ? `${CYCLE_DONE}: ${this.work.settings.cycle}` : '',
    );
    saveFlowState(this.site.root, {});
  }

  private note(entry: Pick<HistoryEntry, 'stage' | 'comment'> & Partial<HistoryEntry>): void {
    const stages = [...finishedStages(this.history), entry.stage];
    this.history.push({
      timestamp: timestamp(Date.now()),
      seq: this.history.length,
      cycle: this.work.settings.cycle,
      iteration: stages.filter((stage) => stage.startsWith('forge:')).length,
      open_feedback: this.feedback.filter(isUnresolved).length,
      ...entry,
    });
  }
}

export const describeStrays = (stage: string, strays: readonly string[]) =>
  `unexpected_files: ${stage} changed ${listSome(strays)}`;
