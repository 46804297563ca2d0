import { plural } from '#domain/text';
import type { Diagnosis } from '#operations/doctor/diagnosis';
import { defineCommand } from '../command';
import { colors, mark, plainLine, print, show } from '../output/terminal';

export const doctorCommand = defineCommand({
  command: 'doctor',
  describe: 'Check Node, git, Redis, the home, the sandbox and each agent',
  builder: (yargs) => yargs.example('foundry doctor', ''),
  async handler(args) {
    const [{ diagnose }, { openLocalContext }] = await Promise.all([
      import('#operations/doctor/doctor'),
      import('#operations/context'),
    ]);
    const diagnoses: Diagnosis[] = [];
    for await (const diagnosis of diagnose(openLocalContext(process.env))) {
      diagnoses.push(diagnosis);
      if (!args.json) printDiagnosis(diagnosis);
    }
    const problems = diagnoses.filter(({ status }) => status === 'problem').length;
    if (problems > 0) process.exitCode = 1;
    const verdict = problems === 0 ? 'Foundry is ready to work.' : `${plural(problems, 'problem')} to fix.`;
    show(args, { ok: problems === 0, checks: diagnoses }, verdict);
  },
});

function printDiagnosis({ subject, status, detail, fix }: Diagnosis): void {
  print(
    `${status === 'warning' ? colors.yellow('!') : mark(status === 'ok')} ${plainLine(subject).padEnd(15)} ${plainLine(detail)}`,
  );
  if (fix) print(colors.dim(`${' '.repeat(18)}fix: ${plainLine(fix)}`));
}
