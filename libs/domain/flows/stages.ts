import { invalid } from '../errors';
import { isOneOf } from '../json';
import { didYouMean } from '../text';
import { checkId } from './config/fields';

export const STAGE_BASES = ['assay', 'forge', 'quench', 'appraise', 'human-appraise'] as const;

export type StageBase = (typeof STAGE_BASES)[number];
/** Its base, and an alias that tells two of one base apart. */
export type Stage = `${StageBase}:${string}`;

export const baseOf = (stage: Stage) => stage.slice(0, stage.indexOf(':')) as StageBase;

/** An explicit list of stages. An alias that is left out is the cycle's id. */
export function parseStages(place: string, given: readonly string[], cycleId: string): Stage[] {
  const stages = given.map((text): Stage => {
    const [word = '', ...rest] = text.split(':');
    const [base, alias] = [word.trim().toLowerCase(), rest.join(':').trim() || cycleId];
    if (!isOneOf(STAGE_BASES, base))
      throw invalid(
        `${place}: "${text}" is no stage${didYouMean(base, STAGE_BASES)}; use ${STAGE_BASES.join(', ')}`,
      );
    checkId(place, 'alias', alias);
    return `${base}:${alias}`;
  });
  const repeated = stages.find((stage, index) => stages.indexOf(stage) < index);
  if (repeated) throw invalid(`${place}: ${repeated} comes twice; give one another alias`);
  const bases = stages.map(baseOf);
  if (bases[bases[0] === 'assay' ? 1 : 0] !== 'forge' || bases.lastIndexOf('assay') > 0)
    throw invalid(
      `${place}: the stages must begin with forge, or with one assay and then forge; reorder them`,
    );
  return stages;
}

interface Needs {
  assay: boolean;
  /** A law that applies has validators. */
  quench: boolean;
  human: boolean;
}

export function defaultStages(cycleId: string, { assay, quench, human }: Needs): Stage[] {
  const wanted = { assay, forge: true, quench, appraise: true, 'human-appraise': human };
  return STAGE_BASES.filter((base) => wanted[base]).map((base): Stage => `${base}:${cycleId}`);
}
