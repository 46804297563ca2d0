import { join } from 'node:path';
import { jest } from '@jest/globals';
import * as programs from '#host/programs';
import { resolveHome } from '#stores/home';
import { inCheckout } from '#test/processes';
import type { Implementation } from './contract';

// The source is run here, and not the build. It must still find the real keeper, which only the build has.
jest.unstable_mockModule('#host/programs', () => ({
  ...programs,
  builtFile: (name: string) => inCheckout(`dist/${name}`),
  builtProgram: (name: string) => [process.execPath, inCheckout(`dist/${name}.cjs`)],
}));
const { openMirror, openWorkspace, workspaceFolder } = await import('#host/workspaces/open');

export const workspacesOfHome =
  ({ sandboxed }: { sandboxed: boolean }): Implementation =>
  (folder, trunk) => {
    const home = resolveHome({ FOUNDRY_HOME: join(folder, 'home') });
    const sandbox = sandboxed ? { access: {}, repositories: [] } : undefined;
    return {
      mirror: openMirror(home, 'kiln'),
      open: (name, branch) =>
        openWorkspace(home, {
          project: 'kiln',
          trunk,
          branch,
          sandbox,
          folder: workspaceFolder(home, `kiln/${name}`),
        }),
    };
  };
