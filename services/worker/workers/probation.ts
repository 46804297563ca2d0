import { setTimeout as sleep } from 'node:timers/promises';
import { HandedOver } from '#operations/engine/interruptions';

const LOOK_EVERY_MS = 50;

/** Lets one run at a time prove that it is not what kills this worker. */
export class Probation {
  private isOver: () => boolean = () => true;

  /** Resolves when it is this run's turn, which lasts until `isOver` says so. */
  async turn(isOver: () => boolean, letGo: AbortSignal): Promise<void> {
    while (!this.isOver()) {
      if (letGo.aborted) throw new HandedOver();
      await sleep(LOOK_EVERY_MS);
    }
    this.isOver = isOver;
  }
}
