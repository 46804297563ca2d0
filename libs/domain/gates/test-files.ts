// Which files of a repository say what its checks ask for.

import { posix } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { stringify as formatToml, parse as parseToml } from 'smol-toml';
import { canonicalJson, isObject, type JsonObject, valueAt } from '../json';

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'));

const TEST = anyOf(
  /(^|\/)(tests?|specs?|e2e|testdata|fixtures|__(tests|mocks|snapshots|fixtures)__)\//,
  /(^|\/)(unit_?tests?|src\/(\w+Test|testFixtures|it))\/|[a-z\d]IT\.(java|kt)$|_unittest\.\w+$/,
  /[._-](tests?|spec|cy)\.\w+$|(^|\/)(test_[^/]*|test-[^/]*|tests?\.\w+)$|[a-z]Tests?\.\w+$|\.(snap|golden|bats)$/,
);

/** By name. A new one counts too, since most tools prefer it to what they read before. */
const SETTINGS = anyOf(
  /^(jest|vitest|vite|ava|karma|playwright|cypress|babel|eslint|prettier)[.-]([\w-]+\.)*(conf|config|setup|workspace|preset)\b/,
  /^\.(mocharc|taprc|babelrc|swcrc|nycrc|c8rc|eslint|prettier|oxlintrc)|^(biome\.jsonc?|[tj]sconfig.*\.json|setupTests\.\w+)$/,
  /^\.?(pytest|tox|mypy|ruff|pyright)(config)?\.(ini|toml|json)$|^\.(coveragerc|flake8|pylintrc)$/,
  /^(conftest|noxfile|sitecustomize|usercustomize|pytest)\.py$/,
  /^\.golangci\.|^\.?(clippy|rustfmt|nextest)\.toml$|^\.(rspec|rubocop\w*\.yml)$|^phpunit\.xml/,
  /^(GNUm|M|m)akefile$|\.mk$|^\.?[Jj]ustfile$|^Rakefile$|\.just$/,
  /^(checkstyle|detekt|pmd|spotbugs)[\w-]*\.(xml|yml)$|^(junit-platform\.properties|testng\.xml|\.clang-tidy)$|^CTest\w+\.cmake$/,
);

const DEPENDENCIES = anyOf(
  /^(package(-lock)?\.json|pnpm-lock\.yaml|go\.(mod|sum)|Cargo\.toml|Gemfile|pyproject\.toml)$/,
  /^(deno\.jsonc?|pom\.xml|build\.gradle(\.kts)?)$/,
  /^requirements.*\.txt$|\.lockb?$/,
);

/** In a new test file, these can end a whole run, or keep other files' tests from running. */
const TAKES_OVER =
  /\bfunc (TestMain|init)\(|\.only\b|\b(os\._exit|os\.Exit|pytest\.exit|process\.exit|Deno\.exit)\(/;

/** Gives the work's text, with trunk's part in the place of its own. */
type Graft = (trunk: string, work: string) => string;

function withValue(object: JsonObject, [key = '', ...rest]: string[], value: unknown): JsonObject {
  const { [key]: inner, ...others } = object;
  const kept = rest.length > 0 ? withValue(isObject(inner) ? inner : {}, rest, value) : value;
  return kept === undefined ? others : { ...object, [key]: kept };
}

const graftKeys =
  (parse: (text: string) => JsonObject, format: (value: JsonObject) => string, keys: string[]): Graft =>
  (trunk, work) => {
    const [before = {}, after = {}] = [trunk, work].map((text) => (text.trim() ? parse(text.trim()) : {}));
    const differing = keys
      .map((key) => key.split('.'))
      .filter((path) => canonicalJson(valueAt(before, ...path)) !== canonicalJson(valueAt(after, ...path)));
    if (differing.length === 0) return work;
    return format(differing.reduce((whole, path) => withValue(whole, path, valueAt(before, ...path)), after));
  };

/** `part` finds each piece that is trunk's to decide. */
const graftText =
  (part: RegExp): Graft =>
  (trunk, work) => {
    const [before = '', after] = [trunk, work].map(
      (text) =>
        text
          .match(part)
          ?.map((each) => each.trim())
          .join('\n') ?? '',
    );
    return before === after ? work : `${work.replace(part, '')}\n${before}\n`;
  };

const NODE_TOOLS =
  'jest mocha ava tap c8 nyc babel eslintConfig eslintIgnore prettier xo standard config'.split(' ');
const PYTHON_TOOLS = 'pytest coverage mypy pyright ruff pylint flake8 black isort tox'.split(' ');
const CARGO_KEYS = [
  'lints',
  'workspace.lints',
  'test',
  'lib.test',
  'lib.doctest',
  'lib.harness',
  'package.autotests',
];
/** A module of tests, or one test at the top of a file, with all of its attributes. */
const RUST_TESTS =
  /^(?:#\[[^\n]*\n)*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)[^\n]*?\]\s*(?:#\[[^\n]*\n)*(?:pub\S* |async )*(?:mod \w+;|(?:mod|fn) \w+[^\n]*?\{(?:[^\n]*\}$|.*?^\}))/gms;

/** These files hold settings or tests beside dependencies or code, which stay the work's. */
const GRAFTS: [name: RegExp, graft: Graft][] = [
  [/^package\.json$/, graftKeys(JSON.parse, (value) => JSON.stringify(value, null, 2), NODE_TOOLS)],
  [
    /^pyproject\.toml$/,
    graftKeys(
      parseToml,
      formatToml,
      PYTHON_TOOLS.map((tool) => `tool.${tool}`),
    ),
  ],
  [
    /^deno\.jsonc?$/,
    graftKeys(parseJsonc, (value) => JSON.stringify(value, null, 2), ['test', 'lint', 'fmt', 'exclude']),
  ],
  [/^bunfig\.toml$/, graftKeys(parseToml, formatToml, ['test'])],
  [/^Cargo\.toml$/, graftKeys(parseToml, formatToml, CARGO_KEYS)],
  [/^setup\.cfg$/, graftText(/^\[(tool:pytest|flake8|mypy|coverage:)[^\n]*(?:\n(?!\[)[^\n]*)*\n?/gm)],
  [/^\.npmrc$/, graftText(/^\s*(script[-_]shell|node[-_]options)\s*=.*/gm)],
  [/\.rs$/, (trunk, work) => (trunk.match(RUST_TESTS) ? graftText(RUST_TESTS)(trunk, work) : work)],
];

const graftFor = (path: string) => GRAFTS.find(([name]) => name.test(posix.basename(path)))?.[1];
const isSettings = (path: string) =>
  SETTINGS.test(posix.basename(path)) || /(^|\/)\.cargo\/config(\.toml)?$/.test(path);
const isTest = (path: string) => TEST.test(path) && !DEPENDENCIES.test(posix.basename(path));
export const decidesChecks = (path: string) => isTest(path) || isSettings(path);
/** `go test ./...` passes over a folder that has one. */
const isNestedModule = (path: string) => path.endsWith('/go.mod');

export interface ChangedPath {
  path: string;
  isNew: boolean;
  isDeleted: boolean;
}

/** Whether `standingOfFile` needs the file's texts. */
export const needsText = ({ path, isNew, isDeleted }: ChangedPath) =>
  isTest(path) ? isNew && /\.(go|py|[cm]?[jt]sx?)$/.test(path) : !isDeleted && graftFor(path) !== undefined;

/**
 * How a changed file takes part when trunk's tests judge the work. `trunk` puts trunk's version back, or none if trunk has
 * none; `text` is a mixture. A `new_test` is left out too, but is no reason to run them. Anything else stays the work's.
 */
export function standingOfFile(
  change: ChangedPath,
  texts: { trunk?: string; work?: string },
): 'trunk' | 'new_test' | { text: string } | undefined {
  const { path, isNew, isDeleted } = change;
  const { trunk = '', work = '' } = texts;
  if (isSettings(path) || (isNew && isNestedModule(path))) return 'trunk';
  // Jest puts a new mock in the place of a package in every test.
  const takesOver = TAKES_OVER.test(work) || /(^|\/)__mocks__\//.test(path);
  if (isTest(path)) return isNew && !takesOver ? 'new_test' : 'trunk';
  try {
    const text = isDeleted ? work : (graftFor(path)?.(trunk, work) ?? work);
    return text === work ? undefined : { text };
  } catch {
    // No tool can read settings from a file that cannot be parsed.
    return undefined;
  }
}
