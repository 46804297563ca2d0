import { CLI_KINDS } from '#domain/agents/provider';
import { commandText } from '#domain/gates/gate';
import type { Environment } from '#domain/processes/environment';
import { gatesAt } from '#host/gates/gate-config';
import { Git } from '#host/git/git';
import { inspectCheckout } from '#host/git/inspect';
import { findOnPath } from '#host/programs';

/** What to register for the checkout at `path`, as far as this machine can tell. */
export async function proposeProject(path: string, branch: string | undefined, env: Environment) {
  const { checks, copy, ...checkout } = await inspectCheckout(path, branch);
  const own = await gatesAt(new Git(checkout.path), checkout.commit);
  return {
    ...checkout,
    agent: env.FOUNDRY_AGENT_PROVIDER || CLI_KINDS.find((kind) => findOnPath(kind, env.PATH)),
    /** Only a suggestion: these files hold secrets, and an agent could read them. */
    copy: own.copy ? [] : copy,
    hasOwnChecks: own.gates.length > 0,
    checks:
      own.gates.length > 0
        ? []
        : checks.map(({ name, command }) => ({ name, command: commandText(command), required: true })),
  };
}
