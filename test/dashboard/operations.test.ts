import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import { expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { startWithHttp } from '#test/dashboard';
import { freePort } from '#test/processes';
import { FIX, resultFile, TestProject, verdict } from '#test/project';
import { atEnd } from '#test/scratch';
import { until } from '#test/wait';

/** It is down until `open` is called. `answer` gives a status, or nothing to leave the request hanging. */
async function receiver(answer: () => number | undefined = () => 200) {
  const port = await freePort();
  const got: { path?: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (request, response) => {
    got.push({
      path: request.url,
      headers: request.headers,
      body: Buffer.concat(await request.toArray()).toString(),
    });
    const status = answer();
    if (status) response.writeHead(status).end();
  });
  atEnd(() => server.close().closeAllConnections());
  return {
    got,
    url: `http://127.0.0.1:${port}`,
    open: () => once(server.listen(port, '127.0.0.1'), 'listening'),
  };
}

test('a receiver that was down gets its notifications, signed and in order, when it returns', async () => {
  const [{ foundry, url }, hook] = await Promise.all([startWithHttp(), receiver()]);
  const { secret } = await foundry.json(['notify', 'add', 'mine', `${hook.url}/secret-path`]);
  expect((await foundry.cli(['notify', 'test', 'mine'])).stderr).toContain(
    'cannot be reached (ECONNREFUSED)',
  );
  const lands = await TestProject.create(foundry);
  await foundry.settled(await lands.submit({}, 1));
  const landed = await lands.run();
  await (await TestProject.create(foundry, { execute: 'true' })).run();
  await (
    await TestProject.create(foundry, {
      review: verdict({ verdict: 'blocked_on_decision', finding: 'Which?', options: ['A', 'B'] }),
    })
  ).run();
  const state = await until('a try has failed', async () =>
    (await foundry.json(['notify', 'list'])).notifications.find(
      ({ failures }: { failures: number }) => failures > 0,
    ),
  );
  expect(JSON.stringify(state)).not.toMatch(/secret-path|whsec_/);
  await foundry.cli(['down']);
  await foundry.up();

  await hook.open();
  await until('all have come', () => hook.got.length === 3);

  expect(
    hook.got.map(({ body, headers }) => new Webhook(secret).verify(body, headers as Record<string, string>)),
  ).toMatchObject([
    { type: 'completion', work_item_id: landed.id, link: `${url}/items/${landed.id}/review` },
    { type: 'failure' },
    { type: 'decision', choices: ['A', 'B'] },
  ]);
  expect((await foundry.cli(['notify', 'test', 'mine'])).code).toBe(0);
  for (const [args, cause] of [
    [['add', 'mine', hook.url], 'already'],
    [['add', 'other', 'hooks.example'], 'not an http'],
    [['add', 'other', hook.url, '--on', 'failures'], 'failure'],
    [['remove', 'mien'], 'did you mean "mine"'],
  ] as const)
    expect((await foundry.cli(['notify', ...args])).stderr).toContain(cause);
  await foundry.cli(['notify', 'remove', 'mine']);
  expect(await foundry.json(['notify', 'list'])).toEqual({ notifications: [] });
});

test('Slack gets escaped text of the kinds asked for, again if the scheduler dies before the answer', async () => {
  const slack = await receiver(() => (slack.got.length > 1 ? 200 : undefined));
  const [{ foundry }] = await Promise.all([startWithHttp(), slack.open()]);
  await foundry.cli(['notify', 'add', 'team', slack.url, '--format', 'slack', '--on', 'escalation,hold']);
  await (await TestProject.create(foundry)).run();
  const project = await TestProject.create(foundry, {
    plan: verdict({ decision: 'escalate', reason: 'Ask <!channel> & co' }),
    execute: resultFile({ error: { kind: 'auth', message: 'Not signed in' } }),
  });
  const definition = {
    name: 'c',
    project: project.name,
    mission: 'Fix',
    done_evidence: [{ kind: 'review', statement: 'Fixed' }],
    authorized_by: 'owner',
  };
  await foundry.client.addCampaign({ definition_json: JSON.stringify(definition) });
  await foundry.client.advanceCampaign({ name: 'c', operator_origin: 'test' });
  await until('it is sent', () => slack.got.length === 1);
  process.kill(foundry.pidOf('scheduler'), 'SIGKILL');
  await project.submit();

  await until('the rest have come', () => slack.got.length === 3);

  const [first, again, hold] = slack.got.map(({ body, headers }) => [
    headers['webhook-id'],
    JSON.parse(body).text,
  ]);
  expect(again).toEqual(first);
  expect(first?.[1]).toContain('Ask &lt;!channel&gt; &amp; co');
  expect(hold?.[1]).toContain(`${project.name} is held`);
});

test('metrics count lanes, outcomes, spend, workers and recoveries', async () => {
  const { foundry, withToken } = await startWithHttp();
  const project = await TestProject.create(foundry, {
    execute: `pause work; ${FIX}; ${resultFile({ usage: { cost_usd: 0.25, input_tokens: 7 } })}`,
  });
  await project.runWhile(async () => {
    process.kill(foundry.pidOf('worker'), 'SIGKILL');
    await until('it is taken over', () => project.payloads('work_item_taken_over').length > 0);
  });
  await foundry.cli(['pacing', 'pause', '--lane', 'interactive']);
  await project.submit();

  const [first, second] = await Promise.all(
    [1, 2].map(async () => (await (await withToken('/metrics')).text()).split('\n')),
  );

  for (const lines of [first, second])
    expect(lines).toEqual(
      expect.arrayContaining([
        'foundry_lane_items{lane="interactive",state="queued"} 1',
        'foundry_lane_paused{lane="interactive"} 1',
        'foundry_lane_wait_seconds_count{lane="interactive"} 1',
        'foundry_outcomes_total{lane="interactive",state="landed"} 1',
        'foundry_spend_total{unit="usd"} 0.25',
        'foundry_spend_today{unit="tokens"} 7',
        'foundry_workers{state="alive"} 1',
        'foundry_recoveries_total 1',
      ]),
    );
});

test.each(['http/json', ''])(
  "a run and its blocks are exported over OTLP (%s), under the agent's own trace",
  async (protocol) => {
    const collector = await receiver();
    await collector.open();
    const { foundry } = await startWithHttp({
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      OTEL_EXPORTER_OTLP_HEADERS: 'x-team=one',
      OTEL_SERVICE_NAME: 'night-shift',
    });
    const project = await TestProject.create(foundry, {
      execute: `echo $TRACEPARENT > $NOTES/parent; ${FIX}`,
    });
    const item = await project.run({ prompt: 'A private objective' });

    const { path, headers, body } = await until('spans have come', () => collector.got[0]);

    expect([path, headers['x-team'], body.includes('night-shift'), body.includes('private')]).toEqual([
      '/v1/traces',
      'one',
      true,
      false,
    ]);
    expect(headers['content-type']).toBe(protocol ? 'application/json' : 'application/x-protobuf');
    if (!protocol) return;
    const [run, ...blocks] = JSON.parse(body).resourceSpans[0].scopeSpans[0].spans;
    const [, traceId, spanId] = project.note('parent').split('-');
    expect(run).toMatchObject({ name: 'execution_requested', traceId: item.trace_id });
    expect(blocks).toContainEqual(
      expect.objectContaining({ name: 'Execute Task', traceId, spanId, parentSpanId: run.spanId }),
    );
  },
);
