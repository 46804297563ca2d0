import type { LedgerRecord } from './records';

export type Situation = Required<Pick<LedgerRecord, 'intent' | 'complexity' | 'surface'>>;

const CHECKING = {
  cli: [
    'command',
    'Run the installed command, with good and bad input, and look at its output and exit code.',
  ],
  api: ['command', 'Call a running instance as a client would, including a refusal and a repeated request.'],
  web: [
    'browser',
    'Use the page in a browser, at phone and desktop widths and by keyboard, including its error states.',
  ],
} as const;

/** Advice only: it records nothing, and no command depends on it. */
export function guideFor({ intent, complexity, surface }: Situation) {
  const [method, howToCheck] = CHECKING[surface];
  const step = (stage: string, role: string, advice: string) => ({ stage, role, advice });
  const preparing = [
    ...(complexity === 'product'
      ? [
          step(
            'research',
            'market-researcher',
            'Record a brief, and the assumptions that could sink it, each with a way to test it.',
          ),
        ]
      : []),
    step(
      'plan',
      'planner',
      complexity === 'small'
        ? 'Write down the one or two criteria that show that it is done.'
        : 'Record the criteria, and divide the work into tasks that cover them.',
    ),
    ...(complexity === 'product' || (complexity === 'feature' && surface === 'web')
      ? [
          step(
            'design',
            'designer',
            surface === 'web'
              ? 'Preview the screens and their states, and get them approved.'
              : 'Settle the inputs, outputs and failures, and record why.',
          ),
        ]
      : []),
  ];
  const building = step(
    'build',
    surface === 'web' ? 'frontend' : 'backend',
    'Build one task at a time, with the checks passing after each.',
  );
  const verifying = step(
    'verify',
    'quality-gate',
    `${howToCheck} Record evidence for each criterion, and then ask the gate.`,
  );
  const steps = { plan: preparing, implement: [...preparing, building, verifying], review: [verifying] }[
    intent
  ];
  return { intent, complexity, surface, method, steps };
}
