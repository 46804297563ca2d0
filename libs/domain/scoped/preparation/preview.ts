import { record, type Schema, text } from '../../documents/schema';
import { invalid } from '../../errors';
import { projectPath } from '../paths';
import type { Plan } from '../plan';
import { list, refuseRepeats } from './schema';

export const MOST_CAPTURES = 24;

/** One screen in one state at one size, and its image. */
export interface Screenshot {
  screen: string;
  state: string;
  width: number;
  height: number;
  path: string;
  sha256: string;
}

export interface Preview {
  url: string;
  instructions: string;
  design_system: string;
  components: { name: string; source: string; screen: string; states: string[] }[];
  screens: { id: string; route: string; criteria: string[]; states: string[] }[];
  screenshots: Screenshot[];
}

export const SCREENSHOT_FIELDS: Record<keyof Screenshot, Schema> = {
  screen: text("A screen's id."),
  state: text(),
  width: {
    type: 'integer',
    minimum: 240,
    maximum: 3840,
    description: 'Mobile is 240 to 480, and desktop 1024 to 3840.',
  },
  height: { type: 'integer', minimum: 240, maximum: 2160 },
  path: text(
    'A PNG in the project: 8-bit RGB or RGBA, not interlaced, exactly this size, at most 8 MiB. Not hidden, and no symlink.',
  ),
  sha256: text("The file's SHA-256, as 64 lower-case characters."),
};

export const PREVIEW_SCHEMA = record({
  url: text('HTTPS or loopback HTTP, with no credentials. Foundry never opens it.'),
  instructions: text('How the owner can run the preview.'),
  design_system: text(),
  components: list(
    record({
      name: text(),
      source: text('Its source file in the project, at most 256 KiB.'),
      screen: text(),
      states: list(text(), 1),
    }),
    1,
    32,
  ),
  screens: list(
    record({ id: text(), route: text(), criteria: list(text(), 1), states: list(text(), 1) }),
    1,
    12,
  ),
  screenshots: list(
    record(SCREENSHOT_FIELDS),
    1,
    MOST_CAPTURES,
    'Each screen on mobile and on desktop, and in each of its states.',
  ),
});

export const viewOf = ({ screen, state, width, height }: Screenshot) =>
  `${screen} ${state} ${width}x${height}`;

function evidencePath(what: string, given: string): string {
  const path = projectPath(what, given);
  if (/(^|\/)\./.test(path))
    throw invalid(`${what} "${given}" is hidden; use a path with no part that begins with a dot`);
  return path;
}

export function checkedScreenshot({ screen, state, width, height, path, sha256 }: Screenshot): Screenshot {
  if (!/^[0-9a-f]{64}$/.test(sha256))
    throw invalid(`the sha256 of ${path} is not 64 lower-case hexadecimal characters; hash the file`);
  return { screen, state, width, height, path: evidencePath('the image', path), sha256 };
}

function checkUrl(location: string): void {
  const url = URL.parse(location);
  const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url?.hostname ?? '');
  if (!url || !(url.protocol === 'https:' || (url.protocol === 'http:' && loopback)))
    throw invalid('the Design: preview.url is neither HTTPS nor loopback HTTP; give one that is');
  if (url.username !== '' || url.password !== '')
    throw invalid('the Design: preview.url holds credentials; take them out');
}

function checkScreen(
  { id, criteria, states }: Preview['screens'][number],
  screenshots: readonly Screenshot[],
  plan: Plan,
): void {
  const built = plan.tasks
    .filter(({ role }) => role === plan.ui_builder_role)
    .flatMap((task) => task.criteria);
  const unassigned = criteria.find((criterion) => !built.includes(criterion));
  if (unassigned)
    throw invalid(
      `the screen ${id} names ${unassigned}, which no task of ${plan.ui_builder_role} covers; correct the screen or the plan`,
    );
  const own = screenshots.filter(({ screen }) => screen === id);
  if (!own.some(({ width }) => width <= 480))
    throw invalid(`the screen ${id} has no mobile view; capture one 240 to 480 wide`);
  if (!own.some(({ width }) => width >= 1024))
    throw invalid(`the screen ${id} has no desktop view; capture one 1024 to 3840 wide`);
  const unseen = states.find((state) => !own.some((shot) => shot.state === state));
  if (unseen) throw invalid(`the screen ${id} has no image of its state "${unseen}"; capture one`);
}

export function checkedPreview(preview: Preview, plan: Plan): Preview {
  const { url, instructions, design_system, screens } = preview;
  if (plan.ui_builder_role === undefined)
    throw invalid(
      'an interface needs a ui_builder_role in the plan; save a plan with one, and have it approved',
    );
  checkUrl(url);
  refuseRepeats(
    'the screen',
    screens.map(({ id }) => id),
  );
  refuseRepeats('the view', preview.screenshots.map(viewOf));
  const checkState = (what: string, id: string, state: string) => {
    if (!screens.some((screen) => screen.id === id && screen.states.includes(state)))
      throw invalid(
        `${what} names the state "${state}" of ${id}, which preview.screens does not declare; correct one of them`,
      );
  };
  for (const { path, screen, state } of preview.screenshots) checkState(path, screen, state);
  for (const { name, screen, states } of preview.components)
    for (const state of states) checkState(`the component ${name}`, screen, state);
  for (const screen of screens) checkScreen(screen, preview.screenshots, plan);
  const components = preview.components.map(({ name, source, screen, states }) => ({
    name,
    source: evidencePath('the source', source),
    screen,
    states,
  }));
  return {
    url,
    instructions,
    design_system,
    components,
    screens,
    screenshots: preview.screenshots.map(checkedScreenshot),
  };
}
