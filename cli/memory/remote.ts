import { ClientError, Status } from 'nice-grpc';
import { type ErrorCode, FoundryError } from '#domain/errors';
import { isOneOf } from '#domain/json';
import type { Project } from '#domain/registry/project';
import type { CallName } from '#operations/memory/calls';
import type { MemoryKeeper } from '#operations/memory/client';
import { connect } from '../client/daemon';

const REFUSALS = ['INVALID_ARGUMENT', 'NOT_FOUND', 'FAILED_PRECONDITION'] as const satisfies ErrorCode[];

/** The daemon's memory. If the daemon is away a call fails: it never falls back on the local home. */
export function remoteKeeper(address: string | undefined): MemoryKeeper {
  const daemon = connect(address, process.env);
  async function call(name: CallName, arguments_json: string, { tree }: { tree?: string }): Promise<unknown> {
    try {
      return JSON.parse(
        (await daemon.extensions.callMemory({ call: name, arguments_json, tree })).result_json,
      );
    } catch (error) {
      const status = error instanceof Error && error.cause instanceof ClientError ? error.cause : undefined;
      const code = status && Status[status.code];
      // A refusal reads the same wherever memory is kept.
      throw status && isOneOf(REFUSALS, code) ? new FoundryError(code, status.details) : error;
    }
  }
  return {
    remote: true,
    // The daemon may not see this checkout. It ties a memory to a repository when that is registered.
    place: async (project) => project,
    call,
    projects: async () => (await call('list_registered', '{}', {})) as Project[],
    close: daemon.close,
  };
}
