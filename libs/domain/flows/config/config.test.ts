import { expect, test } from '@jest/globals';
import { patternsOverlap } from '../patterns';
import { forgePrompt } from '../prompts';
import { lawsFor, readConfig, selectAppraisers } from './config';
import { configProblems } from './problems';

const FILES = {
  'flows/notes.md':
    '---\nid: notes\nstarting-cycles: [draft]\n---\n\n- not a cycle\n\n## Cycles\n\n- draft\n- `sum-up`: the short one\n',
  'cycles/draft.md':
    '---\nid: draft\noutput-type: note\ntargets:\n  - sum-up\nmemory:\n  write: [module]\nassay:\n  extractors: [modules]\n---\n',
  'cycles/sum-up.md':
    '---\noutput-type: summary\ninputs:\n  type: All-Of\n  artefacts: [note]\nstages: [forge, "appraise:tone"]\n---\n',
  'artefacts/note/definition.md': '---\nfile-patterns: ["notes/*.md"]\n---\n',
  'artefacts/note/laws.md':
    '# Laws\n\n## short-title\nTitles are short.\n\n```\n## an example\nvalidators:\n```\n\nvalidators:\n  - id: width\n    command: node width.mjs {files}\n\nFailing: a long one.\n',
  'artefacts/summary/definition.md':
    '---\nfile-patterns: [SUMMARY.md]\nappraisers:\n  count: 1\n  allowed: [strict]\n---\n',
  'appraisers/kind.md': '---\nname: Kind\n---\nYou look for the good.\n',
  'appraisers/strict.md': '---\nmodel: large\n---\nYou look for faults.\n',
  'laws/b.md': '## second\nBe brief.\n',
  'laws/a.md': '## first\nBe true.\n',
  'memory/config.md': '---\nenabled: true\nembeddings:\n  apiKey: null\n---\n',
  'memory/entities/module.md': '---\ntype: module\n---\nA source file.\n',
  'memory/edges/imports.md':
    '---\ntype: imports\nsources: [module]\ntargets: any\n---\nOne needs the other.\n',
  'memory/extractors/modules.md':
    '---\ncommand: node modules.mjs\nmemory:\n  write: [module]\ntimeout: 20s\n---\nLists the modules.\n',
};

const read = (files: Record<string, string> = FILES, encode = (text: string) => Buffer.from(text)) =>
  readConfig(
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`foundry/${path}`, encode(text)])),
  );

test('a config is read with its defaults', () => {
  const { config } = read();
  expect(configProblems(read())).toEqual([]);
  expect(config.flows.get('notes')?.cycles.map(({ id }) => id)).toEqual(['draft', 'sum-up']);
  expect(config.cycles.get('sum-up')).toMatchObject({
    inputs: { type: 'all-of' },
    stages: ['forge:sum-up', 'appraise:tone'],
    maxIterations: 3,
    humanAppraise: false,
    deadlockAppraise: true,
    deadlockIterations: 5,
  });
  expect(lawsFor(config, 'note')).toMatchObject([
    { id: 'first' },
    { id: 'second' },
    {
      id: 'short-title',
      text: expect.stringMatching(/an example.*Failing: a long one\.$/s),
      validators: [{ id: 'width', command: 'node width.mjs {files}' }],
    },
  ]);
  expect(
    [...config.artefactTypes.values()].map((type) => selectAppraisers(config, type).map(({ id }) => id)),
  ).toEqual([['kind', 'strict', 'kind'], ['strict']]);
  expect([
    config.extractors.get('modules')?.timeoutMs,
    config.edgeTypes.get('imports')?.targets,
    config.graph?.embeddings.dimensions,
  ]).toEqual([20_000, 'any', 768]);
});

test.each<BufferEncoding>(['utf8', 'utf16le'])('it reads the same in %s with a BOM and CRLF', (encoding) => {
  const saved = read(FILES, (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, encoding));
  const plain = (value: unknown) =>
    JSON.stringify(value, (_key, inner) => (inner instanceof Map ? [...inner] : inner));
  expect(plain(saved)).toBe(plain(read()));
});

test.each<[keyof typeof FILES, string, string, number, string]>([
  ['cycles/draft.md', '---\nid', 'id', 1, 'there is no frontmatter'],
  ['cycles/draft.md', '[modules]\n---', '[modules]', 1, 'never ends'],
  ['cycles/draft.md', '  - sum-up', '\t- sum-up', 5, 'not valid YAML'],
  ['cycles/draft.md', 'targets:', 'id: again\ntargets:', 4, 'must be unique'],
  ['cycles/draft.md', 'targets:', 'max_iterations: 2\ntargets:', 4, 'did you mean "max-iterations"'],
  ['cycles/draft.md', 'targets:', 'human-appraise: "yes"\ntargets:', 4, 'must be of type boolean'],
  ['cycles/draft.md', 'output-type: note\n', '', 2, 'has no "output-type"'],
  ['cycles/draft.md', 'id: draft', 'id: drafts', 2, 'make them the same'],
  ['cycles/draft.md', 'type: note', 'type: notes', 3, 'no artefact type "notes" (did you mean "note"?)'],
  ['cycles/draft.md', '  - sum-up', '  - sum-up\n  - other', 6, 'no cycle "other"'],
  ['cycles/draft.md', 'write:', 'read:', 9, 'modules writes module, which this cycle may not'],
  ['cycles/draft.md', 'targets:', 'stages: [assay, forge]\ntargets:', 4, 'which no stage would run'],
  ['cycles/sum-up.md', 'forge, ', '', 6, 'must begin with forge'],
  ['cycles/sum-up.md', '"appraise:tone"', 'apraise', 6, 'did you mean "appraise"'],
  ['flows/notes.md', '- draft', '- draft\n- polish', 11, 'no cycle "polish"'],
  ['flows/notes.md', '## Cycles', '## Steps', 5, 'the flow has no cycles'],
  [
    'artefacts/summary/definition.md',
    'SUMMARY.md',
    '"**/summary.md"',
    2,
    'notes/summary.md would also be a note',
  ],
  ['artefacts/summary/definition.md', 'SUMMARY.md', '*.txt', 2, 'put quotes around'],
  ['artefacts/summary/definition.md', 'SUMMARY.md', '../x.md', 2, 'no files inside the repository'],
  ['artefacts/summary/definition.md', '[strict]', '[stern]', 5, 'no appraiser "stern"'],
  ['artefacts/note/laws.md', '\n\nvalidators:', '\n\nvalidator:', 11, 'did you mean "validators"'],
  ['artefacts/note/laws.md', 'command:', 'run:', 12, 'has no "command"'],
  ['artefacts/note/laws.md', 'short-title', 'first', 3, 'foundry/laws/a.md has a law first too'],
  ['laws/a.md', '## first', '## The first', 1, 'is no id'],
  ['laws/a.md', 'Be true.', '', 1, 'has no text'],
  ['memory/config.md', 'null', 'abcdef', 4, 'does not belong in a committed file'],
  ['memory/edges/imports.md', '[module]', '[table]', 3, 'no entity type "table"'],
  ['memory/entities/module.md', 'A source file.', '', 4, 'there is no text'],
  ['memory/extractors/modules.md', '20s', 'soon', 5, 'write it like 750ms'],
])('in %s, %j as %j is one problem, at line %d', (file, from, to, line, cause) => {
  const problems = configProblems(read({ ...FILES, [file]: FILES[file].replace(from, to) }));
  expect(problems).toEqual([expect.stringContaining(cause)]);
  expect(problems[0]?.split(': ')[0]).toBe(`foundry/${file}, line ${line}`);
});

test.each([
  ['docs/**', '**/*.md', true],
  ['src/**/*.ts', '**/*.test.ts', true],
  ['*/a.md', 'notes/*.md', true],
  ['notes/*.{md,txt}', 'notes/?.txt', true],
  ['notes/*.md', 'notes/*/*.md', false],
  ['**/*.md', '**/*.txt', false],
])('whether %s and %s overlap', (ours, theirs, overlap) => {
  expect(patternsOverlap([ours], [theirs], []) !== undefined).toBe(overlap);
});

const edited = (file: keyof typeof FILES, from: string, to: string) =>
  read({ ...FILES, [file]: FILES[file].replace(from, to) });

test.each<[keyof typeof FILES, string, string, number, string]>([
  ['cycles/draft.md', 'targets:', 'require-human-approval: true', 4, 'human-appraise'],
  ['cycles/draft.md', 'targets:', 'always_human_appraise: true', 4, 'always-human-appraise'],
  ['cycles/draft.md', '  write:', '  read-only: [module]', 7, 'read'],
  ['flows/notes.md', 'starting-', 'first-cycles: [draft]', 3, 'starting-cycles'],
  ['artefacts/summary/definition.md', '  count', '  min-count: 2', 4, 'count'],
  ['artefacts/note/laws.md', '    command', '    on-failure: block', 13, 'failure-means'],
  ['artefacts/note/laws.md', '# Laws', '---\nblocking: true\n---', 2, 'validators'],
  ['appraisers/strict.md', 'model', 'veto-model: true', 2, 'model'],
  ['memory/config.md', 'embeddings', 'strict-validation: true', 3, 'validation'],
  ['memory/entities/module.md', 'type', 'readonly: true', 2, 'type'],
  ['memory/edges/imports.md', 'targets', 'max-targets: 1', 4, 'targets'],
  ['memory/extractors/modules.md', 'timeout', 'timeout-secs: 1', 5, 'timeout'],
])('%s loads, with a warning, if before %j it has %j', (file, before, added, line, nearest) => {
  const loaded = edited(file, before, `${added}\n${before}`);
  expect(configProblems(loaded)).toEqual([]);
  expect(loaded.warnings).toEqual([
    expect.stringMatching(new RegExp(`^foundry/${file}, line ${line}: .*no effect.*"[a-z-]*${nearest}"`)),
  ]);
});

test.each([
  ['always-human-appraise: true', true, true, 0],
  ['always-human-appraise: false\ndeadlock-human-appraise: false', false, false, 0],
  ['always-human-appraise:', false, true, 0],
  ['always-human-appraise: yes', true, true, 1],
  ['human-appraise: false\nalways-human-appraise: true', true, true, 1],
  ['deadlock-appraise: true\ndeadlock-human-appraise: false', false, true, 1],
])('with %j, whether a person is asked always and at a deadlock', (keys, always, atDeadlock, warnings) => {
  const loaded = edited('cycles/sum-up.md', 'stages', `${keys}\nstages`);
  const { humanAppraise, deadlockAppraise, stages = [] } = loaded.config.cycles.get('sum-up') ?? {};
  expect([humanAppraise, stages.includes('human-appraise:sum-up'), deadlockAppraise]).toEqual([
    always,
    always,
    atDeadlock,
  ]);
  expect([configProblems(loaded), loaded.warnings.length]).toEqual([[], warnings]);
});

test("forge is shown its type's example, and one without a type is warned of", () => {
  const { config, warnings } = read({
    ...FILES,
    'artefacts/note/example.md': '# A model note',
    'artefacts/nose/example.md': 'Lost',
  });
  const prompts = [...config.cycles.values()].map((cycle) =>
    forgePrompt({ config, cycle, stage: 'forge:x', goal: 'Write', files: [], feedback: [] }).join(),
  );
  expect(prompts.map((prompt) => prompt.includes('# A model note'))).toEqual([true, false]);
  expect(warnings).toEqual([expect.stringContaining('nose/example.md')]);
});
