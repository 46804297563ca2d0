// An adapter whose model is a script: a JSON file that says what to do, by the first line of the prompt.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const folder = process.argv[2];
const request = JSON.parse(readFileSync(0, 'utf8'));
const turn = request.prompt.split('\n')[0].replace('# ', '');
const script = JSON.parse(readFileSync(join(folder, 'script.json'), 'utf8'));
const step =
  script[`${turn} #${request.attempt}`] ?? script[turn] ?? script[`*${process.env.FOUNDRY_ACCESS}`] ?? {};
const send = (event) => writeFileSync(1, `${typeof event === 'string' ? event : JSON.stringify(event)}\n`);

for (const [path, text] of Object.entries(step.files ?? {})) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
const child = step.child && spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
child?.unref();
const seen = { turn, request, pid: process.pid, child: child?.pid, env: process.env };
appendFileSync(join(folder, 'requests.jsonl'), `${JSON.stringify(seen)}\n`);
if (step.session !== false)
  send({ type: 'session.started', session_id: request.session_id ?? 'conversation-1' });
if (step.progress) send(step.progress);
while (step.hold && !existsSync(join(folder, 'go'))) await sleep(20);
if (step.secret) console.error(`using ${process.env[step.secret]}`);
for (let line = 0; line < (step.flood ?? 0); line++)
  console.log(JSON.stringify({ type: 'log', pad: 'x'.repeat(100_000) }));
for (const event of step.events ?? [
  { type: 'result', status: 'completed', output: step.output ?? 'Done.', usage: step.usage },
])
  console.log(typeof event === 'string' ? event : JSON.stringify(event));
process.exitCode = step.exit ?? 0;
