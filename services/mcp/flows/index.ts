import type { Binding, Toolset } from '../tool';
import { configTools } from './configuring';
import { finishingTools } from './finishing';
import { toolDefiner } from './flow-tool';
import { graphDataTools, graphSchemaTools } from './graph';
import { runningTools } from './running';

export const flowToolset = (binding: Binding): Toolset => ({
  instructions:
    "To run one of this project's flows, make a work branch with foundry_git_branch, call foundry_workfile_create, and then do what foundry_orchestrate says until the cycle is done. Show the user any `warnings` in an answer.",
  tools: [runningTools, configTools, finishingTools].flatMap((tools) => tools(toolDefiner(binding))),
});

export const graphToolset = (binding: Binding): Toolset => ({
  instructions:
    "The foundry_memory_* tools work on the flows' graph of entities and edges, which is committed in the repository. Commit a change of its types yourself.",
  tools: [graphDataTools, graphSchemaTools].flatMap((tools) => tools(toolDefiner(binding))),
});
