import { namesOtherFiles } from './detection-inputs';
import { check, type Detector, type RepositoryFiles } from './detection-types';

export const REQUIREMENTS = [
  'requirements.txt',
  'requirements-dev.txt',
  'requirements-test.txt',
  'dev-requirements.txt',
];
const PYTEST_FILES = ['tests', 'test', 'pytest.ini', 'conftest.py'];

export const detectPython: Detector = (files) => {
  const { names, manifests } = files;
  if (!['pyproject.toml', 'setup.py', ...REQUIREMENTS].some((name) => names.includes(name))) return undefined;
  const tested =
    PYTEST_FILES.some((name) => names.includes(name)) ||
    ['pyproject.toml', ...REQUIREMENTS].some((name) => manifests[name]?.includes('pytest'));
  const [runner, ...setup] = toolchainOf(files, tested);
  const inputs = setup.length > 0 ? inputsOf(files, runner) : [];
  return {
    stack: 'python',
    checks: tested ? [check('test', `${runner} pytest`)] : [],
    setup,
    ...(inputs.length > 0 && { setup_inputs: inputs }),
  };
};

/** There are none where the project itself is installed, nor for Poetry, whose environment lies outside the workspace. */
function inputsOf({ names, manifests }: RepositoryFiles, runner: string | undefined): string[] {
  const project = manifests['pyproject.toml'] ?? '';
  if (runner === 'uv run') {
    const builds = /^\[(build-system|tool\.uv\.(workspace|sources))|^package *= *true/m.test(project);
    return builds || !names.includes('uv.lock') ? [] : ['pyproject.toml', 'uv.lock'];
  }
  const listed = REQUIREMENTS.filter((name) => names.includes(name));
  const builds = isPackaged(names, project) || listed.some((name) => namesOtherFiles(manifests[name] ?? ''));
  return builds || runner === 'poetry run' ? [] : listed;
}

const isPackaged = (names: readonly string[], project: string) =>
  names.includes('setup.py') || /^\[(project|build-system)\]/m.test(project);

/** What runs a tool in the project's environment, and then the commands that make that environment. */
function toolchainOf({ names, manifests }: RepositoryFiles, tested: boolean): string[] {
  const project = manifests['pyproject.toml'] ?? '';
  const extras = /^\[project\.optional-dependencies\]([\s\S]*?)(?=^\[|(?![\s\S]))/m.exec(project)?.[1] ?? '';
  const extra = /^(tests?|testing|dev) *=/m.exec(extras)?.[1];
  if (names.includes('uv.lock') || /^\[tool\.uv\b/m.test(project)) {
    const options = [
      names.includes('uv.lock') && '--frozen',
      /^\[tool\.uv\.workspace\]/m.test(project) && '--all-packages',
      extra && `--extra ${extra}`,
    ];
    return ['uv run', ['uv sync', ...options].filter(Boolean).join(' ')];
  }
  if (names.includes('poetry.lock') || /^\[tool\.poetry\b/m.test(project))
    return ['poetry run', `poetry install${extra ? ` --extras ${extra}` : ''}`];
  const wanted = [
    ...REQUIREMENTS.filter((name) => names.includes(name)).map((name) => `-r ${name}`),
    ...(isPackaged(names, project) ? [extra ? `-e '.[${extra}]'` : '-e .'] : []),
  ];
  if (wanted.length === 0) return ['python3 -m'];
  // Each workspace gets an environment of its own, so that its tests import its own code.
  const install = ['.venv/bin/python -m pip install', ...wanted, ...(tested ? ['pytest'] : [])].join(' ');
  return ['.venv/bin/python -m', 'python3 -m venv .venv', install];
}
