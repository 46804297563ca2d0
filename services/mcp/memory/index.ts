import type { Binding, Toolset } from '../tool';
import { memoryInstructions } from './descriptions';
import { memoryTools } from './tools';

export const memoryToolset = ({ memory }: Binding): Toolset => ({
  instructions: memoryInstructions(memory.project.key),
  tools: memoryTools(memory),
});
