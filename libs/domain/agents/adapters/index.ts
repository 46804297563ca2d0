import type { CliAdapter } from '../adapter';
import type { CliKind } from '../provider';
import { claude } from './claude';
import { codex } from './codex';
import { opencode } from './opencode';

export const ADAPTERS: Record<CliKind, CliAdapter> = { claude, codex, opencode };
