import { join } from 'node:path';
import { CHECK, FIX, verdict } from './project';
import { TestRepository } from './repository';

/** agents.json for a repository that brings its own agent. */
export const OWN_AGENT = { kind: 'command', command: ['./agent.sh'] };

/** A repository with a red check and the script that mends it, for tests that reach Foundry by the CLI alone. */
export function repositoryWithAgent(folder: string, name: string, execute = FIX): TestRepository {
  return TestRepository.create(join(folder, name), {
    'app.txt': 'broken\n',
    '.foundry/project.json': JSON.stringify({ checks: [CHECK] }),
    'agent.sh': `#!/bin/sh
cat > /dev/null
if [ "$FOUNDRY_ROLE" = review ]; then
${verdict({ verdict: 'complete' })}
else
${execute}
fi
`,
  });
}
