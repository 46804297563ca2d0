import { expect, test } from '@jest/globals';
import { describeWorkspaceContract } from '../workspaces/contract';
import { workspacesOfHome } from '../workspaces/from-source';

test('this suite is not run by root', () => {
  expect(process.getuid?.()).not.toBe(0);
});

describeWorkspaceContract('sandboxed', workspacesOfHome({ sandboxed: true }));
