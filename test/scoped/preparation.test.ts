import { randomBytes } from 'node:crypto';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { sha256 } from '#domain/ids';
import { TestFoundry } from '#test/foundry';
import { CONTRACT, TestWorkspace } from '#test/scoped';
import {
  canvas,
  captureViews,
  designOf,
  RESEARCH,
  SELECTION,
  UI_PLAN,
  WorkClient,
} from '#test/scoped-client';
import { writeFiles } from '#test/scratch';

const MOBILE = { width: 390, height: 844 };

let workspace: TestWorkspace;
let client: WorkClient;
let design: ReturnType<typeof designOf>;
let good: Buffer;

beforeAll(async () => {
  workspace = await TestWorkspace.create(await TestFoundry.prepare(), {
    contract: { preparation: {} },
    files: {
      'page.html': '<h1>Book</h1>',
      'docs/long.txt': `${'word '.repeat(1300)}the end of a very long document`,
      'docs/binary.txt': Buffer.of(0xff, 0),
    },
  });
  client = await WorkClient.connect(workspace);
  await workspace.start();
  design = designOf(await captureViews(workspace, 'design', (view) => canvas(view).png().toBuffer()));
  good = await canvas(MOBILE).png().toBuffer();
});

const local = (...locations: string[]) => ({
  selection: { sources: locations.map((location) => ({ kind: 'local', location })) },
});

test('only permitted sources are read, and one must be readable', async () => {
  expect(await client.refusal('save_plan', { plan: UI_PLAN })).toContain('the Research is missing');
  expect(await client.refusal('record_research', { report: RESEARCH })).toContain(
    'capture of sources is missing',
  );
  symlinkSync('../app.txt', join(workspace.path, 'docs/link.md'));
  workspace.write({ 'docs/huge.md': 'x'.repeat(513 * 1024) });
  for (const [locations, cause] of [
    [[], 'sources is empty'],
    [['README.md', './README.md'], 'comes twice'],
    [[1, 2, 3, 4, 5, 6].map((number) => `docs/${number}.md`), 'keep it to 5'],
    [['app.txt'], 'not permitted'],
    [['docs/../../notes.md'], 'outside the project'],
    [['docs/product/research.md'], 'the research report itself'],
    [
      ['docs/none.md', 'docs/link.md', 'docs/binary.txt', 'docs/huge.md'],
      /S1 .*not exist.*S2 .*symlink.*S3 .*UTF-8.*S4 .*512 KiB/,
    ],
  ] as const)
    expect(await client.refusal('capture_sources', local(...locations))).toMatch(cause);
});

test('a quote must occur in the excerpt of the source that it names', async () => {
  const { sources } = await client.change(
    'capture_sources',
    local('README.md', 'docs/long.txt', 'docs/none.md'),
  );
  expect(sources).toMatchObject([{ status: 'captured' }, { truncated: true }, { status: 'unavailable' }]);
  const quoting = (source: string, quote: string) => ({
    report: { ...RESEARCH, findings: [{ claim: 'So it is', source, quote }] },
  });
  for (const [source, quote, cause] of [
    ['S1', 'Everybody wants to book by fax', 'does not occur'],
    ['S2', 'most of them from a phone', 'does not occur'],
    ['S2', 'the end of a very long document', 'does not occur'],
    ['S3', 'most of them from a phone', 'no captured source'],
    ['S1', `phone${' '.repeat(30)}`, 'has 5 characters'],
    ['S2', 'word '.repeat(201), 'has 1004 characters'],
  ] as const)
    expect(await client.refusal('record_research', quoting(source, quote))).toContain(cause);
  await client.change('record_research', quoting('S1', 'App People book\n  a table here'));
  await client.change('save_plan', { plan: UI_PLAN });
  expect(await client.refusal('record_design', { report: design })).toContain('approval is pending');
  await workspace.approve();
});

function chunk(type: string, data: Buffer): Buffer {
  const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  framed.writeUInt32BE(data.length);
  framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4);
  return framed;
}

const noise = (width: number, height: number) =>
  sharp(randomBytes(width * height * 3), { raw: { width, height, channels: 3 } })
    .png({ compressionLevel: 0 })
    .toBuffer();
const withShot = (changes: object) => {
  const [first, ...rest] = design.preview.screenshots;
  return {
    report: { ...design, preview: { ...design.preview, screenshots: [{ ...first, ...changes }, ...rest] } },
  };
};

test.each<[string, () => Buffer | Promise<Buffer>]>([
  ['is truncated', () => good.subarray(0, -40)],
  [
    'has pixel data that is truncated',
    () =>
      Buffer.concat([
        good.subarray(0, 33),
        chunk('IDAT', deflateSync(Buffer.alloc(5000))),
        chunk('IEND', Buffer.of()),
      ]),
  ],
  [
    'has a damaged chunk',
    () => Buffer.concat([good.subarray(0, 100), Buffer.of(~(good[100] ?? 0)), good.subarray(101)]),
  ],
  ['has data after its end', () => Buffer.concat([good, Buffer.from('more')])],
  ['is interlaced', () => canvas(MOBILE).png({ progressive: true }).toBuffer()],
  ['is a palette PNG', () => canvas(MOBILE).png({ palette: true }).toBuffer()],
  ['is 16-bit', () => canvas(MOBILE).toColourspace('rgb16').png().toBuffer()],
  ['is greyscale', () => canvas(MOBILE).toColourspace('b-w').png().toBuffer()],
  [
    'is animated',
    () => Buffer.concat([good.subarray(0, 33), chunk('acTL', Buffer.alloc(8)), good.subarray(33)]),
  ],
  ['is the wrong size, 780x1688', () => canvas({ width: 780, height: 1688 }).png().toBuffer()],
  ['is oversized', () => noise(2000, 1500)],
  ['is not a PNG', () => canvas(MOBILE).jpeg().toBuffer()],
])('an image is refused by name if it %s', async (fault, make) => {
  const bytes = await make();
  workspace.write({ 'evidence/bad.png': bytes });
  expect(
    await client.refusal('record_design', withShot({ path: 'evidence/bad.png', sha256: sha256(bytes) })),
  ).toContain(`evidence/bad.png ${fault}`);
});

test('an image or a source is refused by name unless it is an ordinary file of the project', async () => {
  writeFiles(workspace.foundry.folder, { 'outside/a.png': good });
  workspace.write({ '.hidden/a.png': good, 'big.html': 'x'.repeat(257 * 1024) });
  symlinkSync('design-ready-390.png', join(workspace.path, 'evidence/link.png'));
  symlinkSync(join(workspace.foundry.folder, 'outside'), join(workspace.path, 'linked'));
  const withSource = (source: string) => ({
    report: {
      ...design,
      preview: { ...design.preview, components: [{ ...design.preview.components[0], source }] },
    },
  });
  for (const [path, cause] of [
    ['evidence/link.png', 'is a symlink'],
    ['linked/a.png', 'lies under linked, which is a symlink'],
    ['../outside/a.png', 'is outside the project'],
    [join(workspace.foundry.folder, 'outside/a.png'), 'is outside the project'],
    ['.hidden/a.png', 'is hidden'],
    ['.foundry/state/a.png', 'is private state'],
    ['evidence', 'is not an ordinary file'],
    ['evidence/none.png', 'does not exist'],
  ] as const) {
    for (const report of [withShot({ path }), withSource(path)])
      expect(await client.refusal('record_design', report)).toMatch(new RegExp(`${path}"? ${cause}`));
  }
  expect(await client.refusal('record_design', withSource('big.html'))).toContain('256 KiB');
  expect(await client.refusal('record_design', withSource('docs/binary.txt'))).toContain('not UTF-8');
  expect(await client.refusal('record_design', withShot({ sha256: sha256('other') }))).toContain(
    'does not have the sha256',
  );
});

test('a Design must be whole and within its limits', async () => {
  const { preview } = design;
  const [mobile, desktop, error] = preview.screenshots;
  const large = await noise(1600, 1600);
  workspace.write({ 'evidence/large.png': large });
  const states = ['a', 'b', 'c', 'd', 'e'];
  const screen = (changes: object) => ({ screens: [{ ...preview.screens[0], ...changes }] });
  const heavy = states.map((state) => ({
    ...desktop,
    state,
    width: 1600,
    height: 1600,
    path: 'evidence/large.png',
    sha256: sha256(large),
  }));
  for (const [changes, cause] of [
    [{ url: 'http://example.test/' }, 'neither HTTPS nor loopback'],
    [{ url: 'https://user:word@example.test/' }, 'credentials'],
    [{ screenshots: [mobile, error] }, 'no desktop view'],
    [{ screenshots: [desktop, { ...desktop, state: 'error' }] }, 'no mobile view'],
    [{ screenshots: [mobile, desktop] }, 'no image of its state "error"'],
    [{ screenshots: [mobile, mobile, desktop, error] }, 'comes twice'],
    [{ screenshots: [{ ...mobile, height: 2161 }, desktop, error] }, '<= 2160'],
    [{ screenshots: [{ ...mobile, width: 239 }, desktop, error] }, '>= 240'],
    [{ screenshots: Array(25).fill(mobile) }, 'keep it to 24'],
    [{ screens: Array(13).fill(preview.screens[0]) }, 'keep it to 12'],
    [{ components: Array(33).fill(preview.components[0]) }, 'keep it to 32'],
    [{ components: [{ ...preview.components[0], states: ['loading'] }] }, 'state "loading"'],
    [screen({ criteria: ['APP-02'] }), 'no task of designer covers'],
    [
      {
        ...screen({ states: ['ready', 'error', ...states] }),
        screenshots: [...preview.screenshots, ...heavy],
      },
      '32 MiB',
    ],
  ] as const)
    expect(
      await client.refusal('record_design', { report: { ...design, preview: { ...preview, ...changes } } }),
    ).toContain(cause);
  expect(await client.refusal('record_design', { report: { ...design, preview: undefined } })).toContain(
    'has no "preview"',
  );
  expect(
    await client.refusal('record_design', {
      report: { ...design, ux: { ...design.ux, wireframes: undefined } },
    }),
  ).toContain('"wireframes"');
  expect(
    await client.refusal('record_design', { report: { ...design, criteria: design.criteria.slice(1) } }),
  ).toContain('APP-01 exactly once');
});

test('a Design can be redone before it is approved; a new plan removes it, and new Research removes both', async () => {
  const service = { ...design, kind: 'service', ux: undefined, preview: undefined };
  await client.change('record_design', { report: design });
  expect((await client.change('record_design', { report: service })).context).toMatchObject({
    scope_approval: 'stale',
    preparation: { design: { status: 'current' } },
  });
  expect((await client.change('save_plan', { plan: UI_PLAN })).context.preparation.design.status).toBe(
    'current',
  );
  const changed = await client.change('save_plan', { plan: { ...UI_PLAN, reviewer_role: 'ux-critic' } });
  expect(changed.context.preparation.design.status).toBe('missing');
  expect(await client.refusal('record_design', { report: service })).toContain('approval is stale');
  await workspace.approve();
  await client.change('record_design', { report: service });
  expect(
    (await client.change('capture_sources', { selection: SELECTION })).context.preparation.research.status,
  ).toBe('stale');
  await client.change('record_research', { report: RESEARCH });
  const contract = JSON.parse(workspace.read(CONTRACT));
  expect([contract.plan, Object.keys(contract.preparation)]).toEqual([undefined, ['sources', 'research']]);
});
