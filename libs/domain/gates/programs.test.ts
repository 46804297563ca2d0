import { expect, test } from '@jest/globals';
import type { Command } from './gate';
import { programsOf } from './programs';

test.each<[Command, string[]]>([
  [['./run', 'cd'], ['web: ./run']],
  ['A=1 lint | tee log; cd ../api && ./test', ['web: sh', 'web: lint', 'web: tee', 'api: ./test']],
  [
    ['/bin/bash', '-ec', 'make all'],
    ['web: /bin/bash', 'web: make'],
  ],
])('%j starts %j', (command, programs) => {
  expect(programsOf({ command, cwd: 'web' }).map(({ name, cwd }) => `${cwd}: ${name}`)).toEqual(programs);
});
