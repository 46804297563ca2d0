import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { addMember, replaceValue } from '../../connect/json-members';
import type { GateDefinition } from '../../gates/gate';

const USUAL_INPUTS = [
  'package.json',
  'pyproject.toml',
  'Cargo.toml',
  'go.mod',
  'mix.exs',
  'Gemfile',
  'pom.xml',
  'Makefile',
];

/** All that git does not ignore counts anyway. A folder is not named, since a build that wrote into it could never be verified. */
export const withInputs = (checks: readonly GateDefinition[], names: readonly string[]): GateDefinition[] => {
  const inputs = USUAL_INPUTS.filter((name) => names.includes(name));
  return checks.map((check) => ({ ...check, ...(inputs.length > 0 && { inputs }) }));
};

/** The project file with these checks after those that it has. Nothing else in it changes. */
export function withChecks(text: string, checks: readonly GateDefinition[]): string {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  if (!tree) return text;
  const list = findNodeAtLocation(tree, ['checks']);
  const last = list?.children?.at(-1);
  if (!last) return list ? replaceValue(text, list, checks) : addMember(text, tree, 'checks', checks);
  const end = last.offset + last.length;
  return (
    text.slice(0, end) + checks.map((check) => `,\n    ${JSON.stringify(check)}`).join('') + text.slice(end)
  );
}
