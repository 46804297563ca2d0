const MODULES = String.raw`// Reports a TypeScript or JavaScript project's modules, and which imports which.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const ENDINGS = ['.ts', '.tsx', '.mts', '.cts', '.js', '.jsx', '.mjs', '.cjs'];
const IMPORT = /(?:\bfrom|\bimport\s*\(?|\brequire\s*\()\s*['"](\.[^'"]*)['"]/g;
const EXPORT = /^export\s+(?:default\s+)?(?:async\s+)?(?:function\*?|class|const|let|interface|type|enum)\s+([\w$]+)/gm;

const files = execFileSync('git', ['ls-files', '-z'], { encoding: 'utf8', maxBuffer: Infinity }).split('\0');
const modules = new Set(files.filter((file) => ENDINGS.includes(posix.extname(file)) && !file.startsWith('foundry/') && existsSync(file)));
const print = (row) => console.log(JSON.stringify(row));

// TypeScript imports a.ts as ./a.js, and a folder as its index.
function resolve(from, specifier) {
  const path = posix.join(posix.dirname(from), specifier);
  const stems = [path.replace(/\.[cm]?jsx?$/, ''), posix.join(path, 'index')];
  return [path, ...stems.flatMap((stem) => ENDINGS.map((ending) => stem + ending))].find((each) => modules.has(each));
}

for (const name of modules) {
  const source = readFileSync(name, 'utf8').replace(/^\s*(\/\/|\/?\*).*$/gm, '');
  const exported = [...source.matchAll(EXPORT)].map((match) => match[1]);
  print({ kind: 'entity', type: 'module', name, value: ('exports ' + (exported.join(', ') || 'nothing by name')).slice(0, 1000) });
  for (const [, specifier] of source.matchAll(IMPORT)) {
    const target = resolve(name, specifier);
    if (target) print({ kind: 'edge', from: { type: 'module', name }, edge: 'imports', to: { type: 'module', name: target } });
  }
}
`;

const TITLE_WIDTH = String.raw`// Prints a complaint for each file whose first line is not a title of at most 50 characters.
import { readFileSync } from 'node:fs';

for (const file of process.argv.slice(2)) {
  const [first] = readFileSync(file, 'utf8').split(/\r?\n/);
  if (!/^# .{1,50}$/u.test(first)) console.log(JSON.stringify({ file, text: 'Begin with "# " and a title of at most 50 characters.' }));
}
`;

/** A flow that writes a guide to part of a project, and then a summary of the guides. */
export const EXAMPLE_FILES: Record<string, string> = {
  'foundry/flows/guide.md':
    '---\nid: guide\nname: Write a guide\nstarting-cycles: [write-guide]\n---\n\nExplains a part of this project to a newcomer.\n\n## Cycles\n\n- write-guide\n- summarise\n',
  'foundry/cycles/write-guide.md':
    '---\nid: write-guide\nname: Write the guide\noutput-type: guide\ntargets: [summarise]\nmemory:\n  read: [module]\n  write: [module]\nassay:\n  extractors: [modules]\n---\n\nRead the code that the goal names, and explain it. The graph shows which module imports which.\n',
  'foundry/cycles/summarise.md':
    '---\nid: summarise\nname: Summarise the guides\noutput-type: summary\ninputs:\n  type: all-of\n  artefacts: [guide]\n---\n\nGive each guide one line, with a link to it.\n',
  'foundry/artefacts/guide/definition.md':
    '---\nid: guide\nname: Guide\nfile-patterns: ["guides/*.md"]\nappraisers:\n  count: 2\n---\n\nOne page on one subject.\n',
  'foundry/artefacts/guide/laws.md':
    '## short-title\n\nA guide begins with a title of at most 50 characters.\n\nvalidators:\n  - id: width\n    command: node foundry/tools/title-width.mjs {files}\n    failure-means: the title is missing or too long\n',
  'foundry/artefacts/summary/definition.md':
    '---\nid: summary\nname: Summary\nfile-patterns: [GUIDES.md]\nappraisers:\n  count: 1\n---\n\nThe list of all guides.\n',
  'foundry/laws/writing.md':
    '## true-to-the-code\n\nEvery claim can be checked in this repository.\n\nPassing: it names the file in which a thing happens.\nFailing: it describes what the code ought to do.\n\n## plain-words\n\nA newcomer can follow it without asking what a term means.\n',
  'foundry/appraisers/maintainer.md':
    '---\nid: maintainer\nname: Maintainer\n---\n\nYou know the code, and you open it to check each claim.\n',
  'foundry/appraisers/newcomer.md':
    '---\nid: newcomer\nname: Newcomer\n---\n\nYou joined today, and you stop at the first sentence that you cannot follow.\n',
  'foundry/memory/config.md':
    '---\nenabled: true\nembeddings:\n  enabled: false\n---\n\nWith embeddings off, search matches words.\n',
  'foundry/memory/entities/module.md':
    '---\ntype: module\n---\n\nA source file, by its path. Its value lists what it exports.\n',
  'foundry/memory/edges/imports.md':
    '---\ntype: imports\nsources: [module]\ntargets: [module]\n---\n\nThe first module imports the second.\n',
  'foundry/memory/extractors/modules.md':
    '---\ncommand: node foundry/tools/modules.mjs\nmemory:\n  write: [module]\ntimeout: 2m\n---\n\nReports the tracked TypeScript and JavaScript modules, and their relative imports. It does not follow path aliases.\n',
  'foundry/tools/modules.mjs': MODULES,
  'foundry/tools/title-width.mjs': TITLE_WIDTH,
};
