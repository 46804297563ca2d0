/** The files of a small flow, `page`: one cycle that makes `pages/*.md`, with one validator and one appraiser. */
export const pageFlow = (validator: string) => ({
  'foundry/flows/page.md':
    '---\nid: page\nname: Write a page\nstarting-cycles: [write]\n---\n\nWrites a page.\n\n## Cycles\n\n- write\n',
  'foundry/cycles/write.md': '---\nid: write\nname: Write\noutput-type: page\n---\n\nWrite the page.\n',
  'foundry/artefacts/page/definition.md':
    '---\nid: page\nname: Page\nfile-patterns: ["pages/*.md"]\nappraisers:\n  count: 1\n---\n\nOne page.\n',
  'foundry/artefacts/page/laws.md': `## sound\n\nA page is sound.\n\nvalidators:\n  - id: sound\n    command: ${JSON.stringify(validator)}\n    failure-means: it is not sound\n\n## plain\n\nA newcomer can follow it.\n`,
  'foundry/appraisers/newcomer.md': '---\nid: newcomer\nname: Newcomer\n---\n\nYou joined today.\n',
});
