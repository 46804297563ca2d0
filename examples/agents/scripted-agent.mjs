#!/usr/bin/env node
// An example `command` agent. It is a script, not a model: it knows one fix, for examples/dates.
// It shows the whole protocol: the prompt on stdin, the role in FOUNDRY_ROLE, the answer on stdout.
import { readFileSync, writeFileSync } from 'node:fs';

const BUG = 'Number(month), ';
const FIX = 'Number(month) - 1, ';

const prompt = readFileSync(0, 'utf8');

if (process.env.FOUNDRY_ROLE === 'review') {
  const verdict = prompt.includes(FIX)
    ? { verdict: 'complete' }
    : { verdict: 'defect', diagnosis: 'the diff does not correct the month' };
  console.log(
    `I looked in the diff for the corrected month.\n\n\`\`\`json\n${JSON.stringify(verdict)}\n\`\`\``,
  );
} else {
  console.error('Reading dates.js');
  writeFileSync('dates.js', readFileSync('dates.js', 'utf8').replace(BUG, FIX));
  console.log('Date.UTC counts months from 0, so parseDate now subtracts 1.');
}

// Optional. Without it the session's cost would be recorded as unknown.
writeFileSync(process.env.FOUNDRY_RESULT_FILE, JSON.stringify({ usage: { cost_usd: 0 } }));
