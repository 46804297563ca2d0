import { join } from 'node:path';
import { TestFoundry } from '../support/foundry';
import { linkTools } from '../support/processes';

/** A running Foundry that has `tools` on its PATH as well. */
export async function foundryWith(...tools: string[]): Promise<TestFoundry> {
  const foundry = await TestFoundry.prepare();
  linkTools(join(foundry.folder, 'bin'), tools);
  await foundry.up();
  return foundry;
}
