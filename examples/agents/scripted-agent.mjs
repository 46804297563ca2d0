#!/usr/bin/env node
// An example `command` agent. It is a script, not a model: it knows a few changes, for examples/dates.
// It shows the whole protocol: the prompt on stdin, the role in FOUNDRY_ROLE, the answer on stdout.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';

const read = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

const CHANGES = [
  {
    objective: 'Fix the date parsing bug',
    file: 'dates.js',
    mark: 'Number(month) - 1',
    make: () => writeFileSync('dates.js', read('dates.js').replace('Number(month)', 'Number(month) - 1')),
  },
  {
    objective: 'Add formatDate, the inverse of parseDate',
    file: 'dates.js',
    mark: 'formatDate',
    make: () =>
      appendFileSync('dates.js', '\nexport const formatDate = (date) => date.toISOString().slice(0, 10);\n'),
  },
  {
    objective: 'Describe both functions in a README',
    file: 'README.md',
    mark: 'formatDate',
    make: () =>
      writeFileSync('README.md', '# dates\n\n`parseDate` reads YYYY-MM-DD, and `formatDate` writes it.\n'),
  },
];

// These two meet at the end of one file, and the second is first made with a slip.
const HELPERS = [
  {
    objective: 'Add isLeapYear',
    line: 'export const isLeapYear = (year) => new Date(Date.UTC(year, 1, 29)).getUTCMonth() === 1;',
  },
  {
    objective: 'Add daysBetween',
    line: 'export const daysBetween = (from, to) => (to - from) / 86_400_000;',
    slip: { right: '86_400_000', wrong: '8_640_000', finding: 'a day has 86_400_000 ms, not 8_640_000' },
  },
];

// A task for its owner to review.
const STRICT_DATES = {
  objective: 'Refuse a date that does not exist',
  account:
    'parseDate rolled 2023-02-30 over into March. It now formats the date that it made, and throws if that is not the text it was given. I added a test.',
  remarks:
    'The round trip also catches a 13th month and text that is no date. The new test fails without the change.',
  make() {
    const strict = `const date = $1;
  // Date.UTC rolls 30 February over into March.
  if (date.toJSON()?.slice(0, 10) !== text) throw new RangeError(\`\${text} is no date\`);
  return date;`;
    writeFileSync('dates.js', read('dates.js').replace(/return (new Date.*);/, strict));
    const test = "\nassert.throws(() => parseDate('2023-02-30'), RangeError);\n";
    writeFileSync('dates.test.js', `import assert from 'node:assert';\n${read('dates.test.js')}${test}`);
  },
};

// A task with a question in it, which only its owner can answer.
const TWO_DIGIT_YEARS = {
  objective: 'Settle what a two-digit year means',
  finding: 'parseDate takes "49-01-01" for 1949. What should a two-digit year mean?',
  options: ['Refuse it, and ask for four digits', 'Read it as 20YY'],
};

const prompt = readFileSync(0, 'utf8');
const isMade = ({ file, mark }) => read(file).includes(mark);
/** The owner's note comes last in the prompt, on a line of its own. */
const chosenAmong = (options) => prompt.split('\n').findLast((line) => options.includes(line.trim()));
const asked = CHANGES.find(({ objective }) => prompt.includes(objective));
const helper = HELPERS.find(({ objective }) => prompt.includes(`# Objective\n\n${objective}`));

function addHelper({ line, slip }) {
  const code = read('dates.js');
  if (code.includes('<<<<<<<')) {
    writeFileSync('dates.js', code.replace(/^[<>]{7}.*\n/gm, '').replace(/^={7}$/m, ''));
    return 'Kept both functions.';
  }
  if (slip && prompt.includes(slip.finding)) {
    writeFileSync('dates.js', code.replace(slip.wrong, slip.right));
    return 'Corrected the length of a day.';
  }
  appendFileSync('dates.js', `\n${slip ? line.replace(slip.right, slip.wrong) : line}\n`);
  return 'Changed dates.js.';
}

function reviewHelper({ line, slip }) {
  if (read('dates.js').includes(line)) return { verdict: 'complete' };
  return { verdict: 'defect', diagnosis: slip?.finding ?? 'the change is missing' };
}

if (helper && process.env.FOUNDRY_ROLE !== 'formation') {
  console.log(
    process.env.FOUNDRY_ROLE === 'review' ? JSON.stringify(reviewHelper(helper)) : addHelper(helper),
  );
} else if (
  prompt.includes(`# Objective\n\n${STRICT_DATES.objective}`) &&
  process.env.FOUNDRY_ROLE !== 'formation'
) {
  const isMade = read('dates.js').includes('RangeError');
  if (process.env.FOUNDRY_ROLE === 'review')
    console.log(`${STRICT_DATES.remarks}\n${JSON.stringify({ verdict: isMade ? 'complete' : 'defect' })}`);
  else {
    if (!isMade) STRICT_DATES.make();
    console.log(STRICT_DATES.account);
  }
} else if (prompt.includes(TWO_DIGIT_YEARS.objective) && process.env.FOUNDRY_ROLE !== 'formation' && !asked) {
  const { finding, options } = TWO_DIGIT_YEARS;
  const answer = options.findLast((option) => read('NOTES.md').includes(option)) ?? chosenAmong(options);
  if (process.env.FOUNDRY_ROLE !== 'review') {
    writeFileSync('NOTES.md', `# Two-digit years\n\n${answer ? `Decided: ${answer}.` : finding}\n`);
    console.log('Wrote NOTES.md.');
  } else
    console.log(
      JSON.stringify(answer ? { verdict: 'complete' } : { verdict: 'blocked_on_decision', finding, options }),
    );
} else if (process.env.FOUNDRY_ROLE === 'formation') {
  const next = CHANGES.find((change) => !isMade(change));
  const step = next
    ? { decision: 'advance', objective: next.objective, reason: 'trunk lacks it' }
    : { decision: 'done', reason: 'trunk has it all' };
  console.log(JSON.stringify(step));
} else if (process.env.FOUNDRY_ROLE === 'review') {
  console.log(
    JSON.stringify(
      asked && isMade(asked)
        ? { verdict: 'complete' }
        : { verdict: 'defect', diagnosis: 'the change is missing' },
    ),
  );
} else {
  asked?.make();
  console.log(asked ? `Changed ${asked.file}.` : 'This script does not know that task.');
}

// Optional. Without it the session's cost would be recorded as unknown.
writeFileSync(process.env.FOUNDRY_RESULT_FILE, JSON.stringify({ usage: { cost_usd: 0 } }));
