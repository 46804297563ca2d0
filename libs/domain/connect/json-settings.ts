import { findNodeAtLocation, getNodeValue, type Node, parseTree, stripComments } from 'jsonc-parser';
import { parseDocument } from '../documents/json-document';
import type { Schema } from '../documents/schema';
import { invalid } from '../errors';
import { addMember, hasComment, hollowOf, removeMember, replaceValue } from './json-members';
import { lineEndingOf, SERVER_NAME, type SettingsFile, type SettingsFormat } from './settings-format';

const ANYTHING: Schema = {};
const isBlank = (text: string) => stripComments(text).trim() === '';

/** JSON or JSONC settings that list their servers under `section`. A new file begins as `seed`. */
export function jsonSettings(section: string, seed = '{}\n'): SettingsFormat {
  function locate({ path, text }: SettingsFile): { root: Node; servers?: Node; entry?: Node } {
    // Only for its errors. A "version" in here is the client's, so none is too new.
    parseDocument(path, new TextEncoder().encode(text), ANYTHING, Number.POSITIVE_INFINITY);
    // A space in the BOM's place keeps every offset.
    const root = parseTree(text.replace(/^\ufeff/, ' '), [], { allowTrailingComma: true });
    if (root?.type !== 'object') throw invalid(`${path} is not a JSON object; put its settings inside { }`);
    const servers = findNodeAtLocation(root, [section]);
    if (servers && servers.type !== 'object')
      throw invalid(`${path}: "${section}" is not an object; make it one, or delete it`);
    return { root, servers, entry: servers && findNodeAtLocation(servers, [SERVER_NAME]) };
  }

  return {
    find(file) {
      const entry = isBlank(file.text) ? undefined : locate(file).entry;
      return entry && { value: getNodeValue(entry), annotated: hasComment(file.text, entry.parent ?? entry) };
    },

    add({ path, text: original }, entry) {
      const gap = /[^\n\ufeff]$/.test(original) ? '\n' : '';
      const appended = isBlank(original) ? (gap + seed).replaceAll('\n', lineEndingOf(original)) : undefined;
      const text = original + (appended ?? '');
      const { root, servers } = locate({ path, text });
      return {
        text: servers
          ? addMember(text, servers, SERVER_NAME, entry)
          : addMember(text, root, section, { [SERVER_NAME]: entry }),
        scaffold: { appended, section: !servers, hollow: hollowOf(text, servers ?? root) },
      };
    },

    replace(file, value) {
      const { entry } = locate(file);
      return entry ? replaceValue(file.text, entry, value) : file.text;
    },

    remove(file, { appended, section: addedSection, hollow }) {
      const { root, servers, entry } = locate(file);
      if (!servers?.parent || !entry?.parent) return file.text;
      const text =
        addedSection && servers.children?.length === 1 && !hasComment(file.text, servers.parent)
          ? removeMember(file.text, root, servers.parent, hollow)
          : removeMember(file.text, servers, entry.parent, addedSection ? undefined : hollow);
      const rest = appended && text.endsWith(appended) ? text.slice(0, -appended.length) : text;
      return isBlank(rest) ? rest : text;
    },
  };
}
