import type { Binding, Toolset } from '../tool';
import { lifecycleTools } from './lifecycle';
import { preparationTools } from './preparation';
import { setupTools } from './setup';
import { specialistTools } from './specialists';

export const workToolset = (binding: Binding): Toolset => ({
  instructions:
    'For a scoped change, call foundry_context and follow its next_action. Each change needs a fresh snapshot_revision. Only the owner approves a scope, in a terminal: show them foundry_review, and wait.',
  tools: [
    ...lifecycleTools(binding),
    ...specialistTools(binding),
    ...preparationTools(binding),
    ...setupTools(binding),
  ],
});
