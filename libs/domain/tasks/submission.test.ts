import { expect, test } from '@jest/globals';
import { projectsAmong } from './submission';

test.each([
  ['api,web', ['api', 'web']],
  [' web , api,web,', ['web', 'api']],
  ['All', ['api', 'web']],
])('%j names %j', (given, names) => {
  expect(projectsAmong(given, ['api', 'web'])).toEqual(names);
});

test('naming no project is refused, and a project called "all" can be named', () => {
  expect(() => projectsAmong(' , ', ['api'])).toThrow('no project is named');
  expect(() => projectsAmong('all', [])).toThrow('no project is registered');
  expect(projectsAmong('all,', ['all', 'api'])).toEqual(['all']);
});
