import { daemonUrl } from '../transport';

/** How a client starts `foundry mcp`. */
export interface Server {
  command: [program: string, ...args: string[]];
  environment: Record<string, string>;
  /** Variables that the client hands on by name, so that their values are in no file. */
  passed: string[];
}

export interface ServerChoices {
  node: string;
  foundry: string;
  root: string;
  home?: string;
  /** The daemon that keeps the memory, if it is not the local home. */
  address?: string;
  tools?: readonly string[];
}

export function serverFor({ node, foundry, root, home, address, tools }: ServerChoices): Server {
  const remote = address === undefined ? [] : ['--remote', '--addr', daemonUrl(address).origin];
  return {
    command: [
      node,
      foundry,
      'mcp',
      '--project',
      root,
      ...remote,
      ...(tools ? ['--tools', tools.join()] : []),
    ],
    environment: home === undefined ? {} : { FOUNDRY_HOME: home },
    passed: address === undefined ? [] : ['FOUNDRY_TOKEN', 'FOUNDRY_TLS_CA'],
  };
}
