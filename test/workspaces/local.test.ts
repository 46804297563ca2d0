import { describeWorkspaceContract } from './contract';
import { workspacesOfHome } from './from-source';

describeWorkspaceContract('local', workspacesOfHome({ sandboxed: false }));
