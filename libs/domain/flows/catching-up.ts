// What a flow does when the merge queue has sent it back.

import { failedRequired, type GateResult } from '../gates/gate';
import { isObject, textAt, tryParseJson } from '../json';
import { fenced, paragraphs } from '../markdown';
import type { GateVerification } from '../tasks/events';
import { compareText, listSome } from '../text';
import type { Artefact } from './workfile';

/** The trailer of the commit that merges a newer trunk, once for each cycle that must run again. */
export const CYCLE_AGAIN = 'Foundry-Cycle-Again';

interface Facts {
  /** Of every cycle that was done, in order. */
  artefacts: readonly Pick<Artefact, 'file' | 'type' | 'cycle'>[];
  /** The files that are no longer as they were appraised. */
  altered: readonly string[];
  results: readonly GateResult[];
}

/** Only the cycles whose files are in doubt. A failure that names none of them is for the last cycle of its validator's type, or else the last of all. */
export function cyclesToRepeat({ artefacts, altered, results }: Facts): string[] {
  const failed = failedRequired(results);
  const makerOf = new Map(artefacts.map(({ file, cycle }) => [file, cycle]));
  const makers = (isInDoubt: (file: string) => boolean) =>
    [...makerOf].flatMap(([file, cycle]) => (isInDoubt(file) ? cycle : []));
  const blamed = failed.flatMap(({ name, output }) => {
    const named = makers((file) => output.includes(file));
    const last = artefacts.findLast(({ type }) => name.endsWith(` (${type})`)) ?? artefacts.at(-1);
    return named.length > 0 ? named : (last?.cycle ?? []);
  });
  const wanted = [...makers((file) => altered.includes(file)), ...blamed];
  return [...new Set(artefacts.map(({ cycle }) => cycle))].filter((cycle) => wanted.includes(cycle));
}

/** What forge is told, after the goal. */
export const catchUpNote = ({ altered, results }: Omit<Facts, 'artefacts'>) =>
  paragraphs(
    'This cycle was done, and a newer trunk has been merged into its work since. Change only what that calls for.',
    altered.length > 0 &&
      `Trunk changed ${listSome(altered, 50)} too. Keep what both sides meant, and leave none of git's conflict markers.`,
    ...failedRequired(results).map(
      ({ name, output }) => `With the newer trunk, ${name} fails:\n\n${fenced(output.slice(-4000))}`,
    ),
  );

/** Whether red checks are what a merge of trunk has left: git's markers, or a validator's complaint. */
export const failsFromMerge = ({ unfit = [], results }: GateVerification) =>
  unfit.some(({ kind }) => kind === 'markers') ||
  failedRequired(results).some(({ name }) => name.startsWith('law:'));

function rowsOf(text: string): Map<string, string> {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== '');
  return new Map(lines.map((line) => [keyOf(tryParseJson(line)) ?? line, line]));
}

/** An entity is known by its name, and any other row by all of its parts. */
function keyOf(row: unknown): string | undefined {
  if (Array.isArray(row)) return row.join('\t');
  if (!isObject(row)) return undefined;
  return textAt(row, 'name') ?? [row.from_type, row.from_name, row.to_type, row.to_name].join('\t');
}

/** Merges one of the graph's files row by row. Where both sides changed a row, the flow's is the later. */
export function mergeRows(base: string, flow: string, trunk: string): string {
  const [before, ours, merged] = [rowsOf(base), rowsOf(flow), rowsOf(trunk)];
  for (const key of before.keys()) if (!ours.has(key)) merged.delete(key);
  for (const [key, line] of ours) if (before.get(key) !== line) merged.set(key, line);
  return [...merged]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, line]) => `${line}\n`)
    .join('');
}
