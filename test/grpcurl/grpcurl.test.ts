import { expect, test } from '@jest/globals';
import { findOnPath } from '#host/programs';
import { TestFoundry } from '#test/foundry';
import { inCheckout, launch } from '#test/processes';
import { TestProject } from '#test/project';
import { until } from '#test/wait';

test('grpcurl, with nothing but reflection, lists the service, emits a task and watches it land', async () => {
  const foundry = await TestFoundry.start();
  const project = await TestProject.create(foundry);
  const program =
    findOnPath('grpcurl', `${process.env.PATH}:${inCheckout('.tools/grpcurl/bin')}`) ?? 'grpcurl';
  const grpcurl = (flags: string[], ...args: string[]) =>
    launch(
      program,
      [
        '-plaintext',
        '-H',
        `authorization: Bearer ${foundry.read('token').trim()}`,
        ...flags,
        foundry.env.FOUNDRYD_LISTEN_ADDR ?? '',
        ...args,
      ],
      { env: {} },
    );

  expect((await grpcurl([], 'list').finished).stdout).toContain('foundry.Foundry\n');
  expect((await grpcurl([], 'list', 'foundry.Foundry').finished).stdout).toContain(
    'foundry.Foundry.ResumeWorkItem\n',
  );
  expect((await grpcurl([], 'grpc.health.v1.Health/Check').finished).stdout).toContain('"SERVING"');

  const watch = grpcurl(['-v', '-d', JSON.stringify({ project: project.name })], 'foundry.Foundry/Watch');
  try {
    await until('the stream is open', () => watch.output.stdout.includes('foundry-cursor'));
    const request = {
      event_type: 'execution_requested',
      project: project.name,
      payload_json: '{"prompt":"Fix the app"}',
    };
    const { eventId } = JSON.parse(
      (await grpcurl(['-d', JSON.stringify(request)], 'foundry.Foundry/Emit').finished).stdout,
    );
    await until('the item settles', () => watch.output.stdout.includes('work_item_settled'));
    expect(watch.output.stdout).toContain(eventId);
    expect(project.repository.show('main', 'app.txt')).toBe('fixed');
  } finally {
    watch.child.kill();
  }
});
