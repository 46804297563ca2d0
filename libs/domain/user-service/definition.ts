import { delimiter, isAbsolute, join } from 'node:path';
import { invalid } from '../errors';
import { sha256 } from '../ids';
import type { Environment } from '../processes/environment';
import { redactor } from '../secrets';
import { compareText } from '../text';
import { CREDENTIAL_FILE_VARIABLES } from '../tls';

/** By this variable a daemon that the service manager started is told from one that `foundry up` did. */
export const SERVICE_MARK = 'FOUNDRY_AS_SERVICE';
/** In a comment of every file that Foundry writes for a service manager. It must never change. */
export const SIGNATURE = 'Written by `foundry service install`, which replaces any edit.';

const SETTING = /^FOUNDRYD?_\w+$/;
/** What Foundry tells the processes that it starts. */
const SESSION_VARIABLE = /^FOUNDRY_(MARK_\w+|KEEPER|ROLE|ACCESS|WORK_ITEM|RESULT_FILE|MODEL|EFFORT|WOKE_AT)$/;
const LOGIN_IN_URL = /:\/\/.*@|[?&]password=/;
/** launchd has no environment file, so a shell reads it for both managers. */
const WITH_ENVIRONMENT_FILE = 'set -a; if [ -e "$0" ]; then . "$0"; fi; exec "$@"';

export interface ServiceFacts {
  home: string;
  log: string;
  userHome: string;
  /** Node and Foundry's program, by absolute paths. */
  program: string[];
  /** Its paths are absolute. */
  env: Environment;
}

/** How a service manager is to run Foundry for one home. */
export interface ServiceDefinition {
  name: string;
  home: string;
  log: string;
  userHome: string;
  configFolder: string;
  argv: string[];
  environment: [name: string, value: string][];
  /** The owner's own file of secrets, which Foundry never writes. It lies outside the home and its backups. */
  environmentFile: string;
  /** The settings that were left out as secrets. */
  withheld: string[];
}

function isSecret(name: string, value: string): boolean {
  if (CREDENTIAL_FILE_VARIABLES.some((variable) => variable === name)) return false;
  // The redactor knows the names of secrets but overlooks short values, so it is shown a long one.
  const sample = 'a long enough value';
  return LOGIN_IN_URL.test(value) || redactor({ [name]: sample })(sample) !== sample;
}

export function defineService({ home, log, userHome, program, env }: ServiceFacts): ServiceDefinition {
  const name = home === join(userHome, '.foundry') ? 'foundry' : `foundry-${sha256(home).slice(0, 8)}`;
  const { XDG_CONFIG_HOME = '', PATH = '' } = env;
  const configFolder = isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(userHome, '.config');
  const environmentFile = join(configFolder, 'foundry', `${name}.env`);
  const settings = Object.entries({ ...env, FOUNDRY_HOME: home, [SERVICE_MARK]: '1' })
    .filter(([variable, value]) => value && SETTING.test(variable) && !SESSION_VARIABLE.test(variable))
    .sort(([a], [b]) => compareText(a, b));
  const withheld = settings.filter(([variable, value]) => isSecret(variable, value)).map(([each]) => each);
  // A relative entry would be looked up in each workspace.
  const searchPath =
    [...new Set(PATH.split(delimiter).filter(isAbsolute))].join(delimiter) || '/usr/bin:/bin';
  const environment: ServiceDefinition['environment'] = [
    ['PATH', searchPath],
    ...settings.filter(([variable]) => !withheld.includes(variable)),
  ];
  const argv = ['/bin/sh', '-c', WITH_ENVIRONMENT_FILE, environmentFile, ...program, 'up'];
  const unwritable = [...environment, ...argv.map((word) => [JSON.stringify(word), word])].find(
    ([, text = '']) => /\p{Cc}/u.test(text),
  );
  if (unwritable)
    throw invalid(`${unwritable[0]} has a control character, which a service's file cannot hold; remove it`);
  return { name, home, log, userHome, configFolder, argv, environment, environmentFile, withheld };
}

export const isWrittenByFoundry = (text: string) =>
  text.split('\n', 3).some((line) => line.includes(SIGNATURE));
