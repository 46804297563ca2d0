import { describe, expect, test } from '@jest/globals';
import { sha256 } from '../../ids';
import type { Plan } from '../plan';
import { designMarkdown, parseDesign } from './design';
import { parseVisual, visualBlockers, visualMarkdown } from './visual';

const HASH = 'a'.repeat(64);
const task = (id: string, role: string) => ({
  id: `T-${id}`,
  title: id,
  instructions: id,
  role,
  criteria: [id],
});
const plan: Plan = {
  planner_role: 'planner',
  reviewer_role: 'quality-gate',
  ui_builder_role: 'designer',
  tasks: [task('UI', 'designer'), task('API', 'backend')],
};
const ids = ['UI', 'API'];

const filled = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, `The ${name}`]));
const criterion = (id: string) => ({
  id,
  ...filled('approach primary_states failure_states responsive accessibility'),
});
const shot = (state: string, width: number) => ({
  screen: 'BOOK',
  state,
  width,
  height: 800,
  path: `shots/${state}-${width}.png`,
  sha256: sha256(`${state}${width}`),
});
const [mobile, desktop, error] = [shot('ready', 480), shot('ready', 1024), shot('error', 768)];
const screen = { id: 'BOOK', route: '/book', criteria: ['UI'], states: ['ready', 'error'] };
const component = { name: 'Form', source: 'src/form.js', screen: 'BOOK', states: ['error'] };
const service = {
  kind: 'service',
  summary: 'Booking',
  criteria: ids.map(criterion),
  assumptions: [],
};
const ux = {
  ...filled('user_journey information_architecture visual_rules component_states validation_plan'),
  wireframes: '+------+\n# Book\n```',
};
const withPreview = (change = {}) => ({
  ...service,
  kind: 'interface',
  ux,
  preview: {
    url: 'http://[::1]:5173/book',
    ...filled('instructions design_system'),
    components: [component],
    screens: [screen],
    screenshots: [mobile, desktop, error],
    ...change,
  },
});
const withShot = (change: object) => withPreview({ screenshots: [mobile, desktop, { ...error, ...change }] });
const design = parseDesign(withPreview(), ids, plan);

describe('a design', () => {
  test('of a service needs no images and no UI builder', () => {
    expect(parseDesign(service, ids, { ...plan, ui_builder_role: undefined })).toEqual(service);
  });

  test('of an interface needs a UI builder in the plan', () => {
    expect(() => parseDesign(design, ids, { ...plan, ui_builder_role: undefined })).toThrow(
      'needs a ui_builder_role',
    );
  });

  test.each<[string, object]>([
    ['API exactly once', { ...service, criteria: [criterion('UI')] }],
    ['UI exactly once', { ...service, criteria: ['UI', 'API', 'UI'].map(criterion) }],
    ['the criterion MORE', { ...service, criteria: ['UI', 'API', 'MORE'].map(criterion) }],
    ['has no "ux"', { ...withPreview(), ux: undefined }],
    ['ux.wireframes is empty', { ...withPreview(), ux: { ...ux, wireframes: ' ' } }],
    ['has no "preview"', { ...withPreview(), preview: undefined }],
    ['but has a preview', { ...withPreview(), kind: 'service' }],
    ['loopback', withPreview({ url: 'http://127.0.0.1.example.test/' })],
    ['loopback', withPreview({ url: 'file:///index.html' })],
    ['credentials', withPreview({ url: 'https://me@example.test/' })],
    ['API, which no task of designer', withPreview({ screens: [{ ...screen, criteria: ['API'] }] })],
    ['BOOK comes twice', withPreview({ screens: [screen, screen] })],
    ['keep it to 12', withPreview({ screens: Array(13).fill(screen) })],
    ['keep it to 24', withPreview({ screenshots: Array(25).fill(mobile) })],
    ['keep it to 32', withPreview({ components: Array(33).fill(component) })],
    ['of PAY', withPreview({ components: [{ ...component, screen: 'PAY' }] })],
    ['Form names the state "busy"', withPreview({ components: [{ ...component, states: ['busy'] }] })],
    ['no mobile view', withPreview({ screenshots: [shot('ready', 481), desktop, error] })],
    ['no desktop view', withPreview({ screenshots: [mobile, shot('ready', 1023), error] })],
    ['state "error"', withPreview({ screenshots: [mobile, desktop] })],
    ['BOOK ready 480x800 comes twice', withShot(mobile)],
    ['png names the state "busy"', withShot({ state: 'busy' })],
    ['height must be <= 2160', withShot({ height: 2161 })],
    ['width must be >= 240', withShot({ width: 239 })],
    ['lower-case hex', withShot({ sha256: HASH.toUpperCase() })],
  ])('is refused with "%s"', (message, report) => {
    expect(() => parseDesign(JSON.parse(JSON.stringify(report)), ids, plan)).toThrow(message);
  });

  test('keeps the lines of a wireframe, as text', () => {
    expect(designMarkdown(design)).toContain('### Wireframes\n\n````\n+------+\n# Book\n```\n````');
  });
});

describe('a visual review', () => {
  const compared = (view: typeof mobile, assessment = 'met') => ({
    ...view,
    path: `final/${view.width}.png`,
    sha256: sha256(`final${view.width}`),
    assessment,
    observation: `Seen at ${view.width}`,
  });
  const all = [desktop, mobile, error].map((view) => compared(view));
  const parse = (comparisons: object[], design_sha256 = HASH) =>
    parseVisual({ design_sha256, summary: 'Compared', comparisons }, design, HASH);

  test('names the exact Design, and each of its views once', () => {
    expect(() => parse(all, 'b'.repeat(64))).toThrow('design_sha256');
    expect(() => parse(all.slice(1))).toThrow('lacks BOOK ready 1024x800');
    expect(() => parse([...all, compared(error)])).toThrow('twice');
    expect(() => parse([...all, compared(shot('ready', 390))])).toThrow('no view BOOK ready 390x800');
  });

  test('blocks on every view that is not met', () => {
    expect(
      visualBlockers(parse([compared(mobile), compared(desktop, 'gap'), compared(error, 'unverified')])),
    ).toEqual(['BOOK ready 1024x800 (gap): Seen at 1024', 'BOOK error 768x800 (unverified): Seen at 768']);
  });

  test('puts each final image beside the baseline of its own view', () => {
    const frozen = (side: string, views: (typeof mobile)[]) =>
      views.map(({ path, width, sha256 }) => ({
        original: path,
        path: `${side}${width}.png`,
        sha256,
      }));
    const markdown = visualMarkdown({
      design,
      visual: parse(all),
      baselines: frozen('old', [mobile, desktop, error]),
      finals: frozen('new', all),
      link: (path) => `../${path}`,
    });
    expect(markdown).toContain('| ![Baseline](../old480.png) | ![Final](../new480.png) |');
    expect(markdown).toContain(
      `met. Seen at 1024\n- Baseline: old1024.png (${desktop.sha256})\n- Final: new1024.png (${all[0]?.sha256})`,
    );
  });
});
