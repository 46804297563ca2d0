// What a definition covers. The dashboard uses this, so it imports nothing that needs Node.
import type { CampaignDefinition } from './campaign';

export const projectsOf = ({ project, projects = [] }: CampaignDefinition) => [
  ...new Set([project, ...projects]),
];

export const doneGatesOf = ({ done_evidence }: CampaignDefinition) =>
  done_evidence.filter((each) => each.kind === 'gate');
