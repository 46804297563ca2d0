import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Stage } from '#domain/flows/stages';
import { createFile } from '../files/atomic';
import { readStore, writeStore } from '../files/json-store';
import { withLock } from '../files/lock';
import { ensurePrivateState, PRIVATE_STATE } from '../scoped/private-state';

export interface ActiveStage {
  cycle: string;
  stage: Stage;
  tokenHash: string;
  baseSha: string;
  startedAt: string;
  assayed?: true;
}

/** A stage that has ended, until the orchestrator has committed it. */
export interface EndedStage extends ActiveStage {
  summary: string;
  receipt?: string;
  /** Why it cannot count as done. */
  fault?: string;
}

export interface FlowState {
  /** Of the one token that may begin a stage. It is on disk, so that a restart neither loses nor revives it. */
  nonce?: string;
  active?: ActiveStage;
  last?: EndedStage;
}

export const flowFolder = (root: string) => join(ensurePrivateState(root), 'flow');

export const readFlowState = (root: string) =>
  readStore(join(root, PRIVATE_STATE, 'flow/state.json'), 1) as FlowState;
export const saveFlowState = (root: string, state: FlowState) =>
  writeStore(join(flowFolder(root), 'state.json'), { ...state, version: 1 });

/** Never held across a validator, an extractor or a network call. */
export const withFlowLock = <T>(root: string, action: () => T | Promise<T>) =>
  withLock(join(flowFolder(root), 'flow.lock'), action);

export function tokenKey(root: string): Buffer {
  const path = join(flowFolder(root), 'token.key');
  createFile(path, randomBytes(32));
  return readFileSync(path);
}
