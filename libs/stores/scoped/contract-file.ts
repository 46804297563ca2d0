import { join } from 'node:path';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { addMember, removeMember, replaceValue } from '#domain/connect/json-members';
import { decodeText } from '#domain/documents/decode';
import { FoundryError } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { type ArtifactName, parseContract } from '#domain/scoped/contract';
import type { FileRef } from '#domain/scoped/paths';
import { replaceFile } from '../files/atomic';
import { readPlainFile } from './plain-files';

/** A member of the contract, and its new value. Without one it is removed. */
export type ContractEdit = [place: ['plan'] | ['preparation', ArtifactName], value?: object];

function edited(text: string, [place, value]: ContractEdit): string {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  const holder = tree && findNodeAtLocation(tree, place.slice(0, -1));
  const node = tree && findNodeAtLocation(tree, place);
  if (holder?.type !== 'object') return text;
  if (value === undefined) return node?.parent ? removeMember(text, holder, node.parent) : text;
  return node ? replaceValue(text, node, value) : addMember(text, holder, place.at(-1) ?? '', value);
}

/** Edited text with the line endings and the UTF-8 BOM of the bytes that it came from. UTF-16 becomes UTF-8. */
export const inStyleOf = (bytes: Buffer, text: string) =>
  (bytes[0] === 0xef ? '\ufeff' : '') + (bytes.includes('\r') ? text.replaceAll('\n', '\r\n') : text);

/** Changes members of the owner's contract in one write. Its comments, layout and line endings stay. */
export function editContract(root: string, contract: FileRef, edits: readonly ContractEdit[]): void {
  const bytes = readPlainFile(root, contract.path);
  // An editor takes no lock of ours.
  if (sha256(bytes) !== contract.sha256)
    throw new FoundryError(
      'UNAVAILABLE',
      `${contract.path} changed while Foundry was at work; read the context, and try again`,
    );
  const written = inStyleOf(bytes, edits.reduce(edited, decodeText(contract.path, bytes)));
  parseContract(contract.path, Buffer.from(written));
  replaceFile(join(root, contract.path), written);
}
