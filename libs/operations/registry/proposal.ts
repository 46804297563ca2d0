import { isAbsolute, join } from 'node:path';
import { CLI_KINDS } from '#domain/agents/provider';
import { invalid } from '#domain/errors';
import type { GateDefinition } from '#domain/gates/gate';
import type { Environment } from '#domain/processes/environment';
import { filesToRead } from '#domain/registry/detection/folder';
import { proposeChecks, readRepository } from '#domain/registry/detection/propose';
import { warningsAbout } from '#domain/registry/detection/warnings';
import { DEFAULT_AGENT } from '#domain/registry/given';
import { gatesAt } from '#host/gates/gate-config';
import { Git } from '#host/git/git';
import { inspectCheckout } from '#host/git/inspect';
import { findOnPath } from '#host/programs';

/** What to register for the checkout at `path`, as far as this machine can tell. `given` checks replace those found. */
export async function proposeProject(
  path: string,
  branch: string | undefined,
  env: Environment,
  given?: readonly GateDefinition[],
) {
  const { copy, ...checkout } = await inspectCheckout(path, branch);
  const git = new Git(checkout.path);
  const paths = await git.list(['ls-tree', '-r', '-z', '--name-only', checkout.commit]);
  const contents = await git.readFiles(checkout.commit, filesToRead(paths));
  const repository = readRepository({ paths, contents }, (name) => findOnPath(name, env.PATH) !== undefined);
  const { checks, omissions, ...found } = proposeChecks(repository);
  const own = await gatesAt(git, checkout.commit);
  const hasOwnChecks = own.gates.length > 0;
  const chosen = hasOwnChecks ? own.gates : given;
  return {
    ...checkout,
    ...found,
    agent: env.FOUNDRY_AGENT_PROVIDER || CLI_KINDS.find((kind) => findOnPath(kind, env.PATH)),
    /** Only a suggestion: these files hold secrets, and an agent could read them. */
    copy: own.copy ? [] : copy,
    hasOwnChecks,
    ownChecks: own.gates,
    checks: hasOwnChecks ? [] : checks,
    warnings: [...(chosen ? [] : omissions), ...warningsAbout(repository, chosen ?? checks)],
  };
}

type Proposal = Awaited<ReturnType<typeof proposeProject>>;

/** What is registered for an owner who is there to see it, and changes nothing. */
export function proposedRegistration(proposal: Proposal) {
  const { name, path, stack, agent = DEFAULT_AGENT, repo, branch, checks, setup, setup_inputs } = proposal;
  return { name, path, stack, agent, repo, branch, checks, setup, setup_inputs, sandbox: true };
}

/** A path that no shell has seen. The daemon's own folder means nothing to the person who typed it. */
export function typedPath(text: string, env: Environment): string {
  const path = text.trim().replace(/^(["'])(.*)\1$/, '$2');
  if (/^~(\/|$)/.test(path) && env.HOME) return join(env.HOME, path.slice(1));
  if (isAbsolute(path) && !path.includes('\0')) return path;
  throw invalid(`"${path}" is not a whole path on Foundry's machine; begin it with / or ~/`);
}
