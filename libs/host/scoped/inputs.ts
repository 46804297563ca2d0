import { precondition } from '#domain/errors';
import type { Gate } from '#domain/gates/gate';
import { existsWithoutLinks } from '#stores/scoped/plain-files';

export function assertInputsExist(root: string, gates: readonly Gate[]): void {
  for (const { name, inputs = [] } of gates) {
    const missing = inputs.find((path) => !existsWithoutLinks(root, path));
    if (missing !== undefined)
      throw precondition(
        `the input ${missing} of check "${name}" does not exist; create it, or take it out of .foundry/project.json`,
      );
  }
}
