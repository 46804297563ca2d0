import { memoryToolset } from './memory/index';
import { workToolset } from './scoped/index';
import type { Binding, Toolset } from './tool';

const TOOLSETS = { work: workToolset, memory: memoryToolset } satisfies Record<
  string,
  (binding: Binding) => Toolset
>;

export type ToolsetName = keyof typeof TOOLSETS;
export const TOOLSET_NAMES = Object.keys(TOOLSETS) as ToolsetName[];

export const toolsetsFor = (binding: Binding, names: readonly ToolsetName[] = TOOLSET_NAMES) =>
  names.map((name) => TOOLSETS[name](binding));
