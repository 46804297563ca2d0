import type { Adapter } from '../adapter';
import type { CliKind, ProviderKind } from '../provider';
import { claude } from './claude';
import { codex } from './codex';
import { command } from './command';
import { jsonl } from './jsonl';
import { opencode } from './opencode';

export const ADAPTERS: Record<ProviderKind, Adapter> & Record<CliKind, Required<Pick<Adapter, 'cli'>>> = {
  claude,
  codex,
  opencode,
  command,
  jsonl,
};
