import type { Binding, Toolset } from '../tool';
import { memoryInstructions } from './descriptions';
import { runChecksTool } from './run-checks';
import { memoryTools } from './tools';

export const memoryToolset = (binding: Binding): Toolset => ({
  instructions: memoryInstructions(binding.memory.project.key),
  tools: [...memoryTools(binding.memory), runChecksTool(binding)],
});
