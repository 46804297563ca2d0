// Top to bottom. A floor may import only the floors below it.
const floors = [
  'cli',
  'web',
  'services',
  'libs/operations',
  'libs/lanes',
  'libs/host',
  'libs/stores',
  'libs/domain',
  'proto',
];

const importsPointDown = floors.slice(1).map((floor, index) => ({
  name: `${floor.replace('/', '-')}-imports-down`,
  severity: 'error',
  from: { path: `^${floor}/` },
  to: { path: `^(${floors.slice(0, index + 1).join('|')})/` },
}));

module.exports = {
  forbidden: [
    ...importsPointDown,
    {
      name: 'services-stay-apart',
      severity: 'error',
      from: { path: '^services/([^/]+)/' },
      to: { path: '^services/', pathNot: '^services/$1/' },
    },
    {
      name: 'domain-does-no-io',
      severity: 'error',
      from: { path: '^libs/domain/' },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?(crypto|path)$' },
    },
    {
      name: 'workspaces-keep-their-insides',
      severity: 'error',
      from: { pathNot: '^libs/host/workspaces/' },
      to: { path: '^libs/host/workspaces/', pathNot: '/(workspace|open|mirror|prune)\\.ts$' },
    },
    { name: 'source-ignores-tests', severity: 'error', from: {}, to: { path: '^test/' } },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    { name: 'imports-resolve', severity: 'error', from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    doNotFollow: { path: '^(node_modules|proto/generated)/' },
    exclude: { path: '\\.test\\.ts$' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
};
