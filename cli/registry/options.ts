import type { InferredOptionTypes } from 'yargs';
import { parseCheck } from '#domain/registry/given';
import { STACKS, UPDATE_POLICIES } from '#domain/registry/project';
import { countOption, listOption, textOption, UsageError } from '../command';
import { limitOptions, limitsOf } from '../spend/limit-options';
import { SANDBOX_OPTIONS, sandboxFields } from './sandbox';

const action = (describe: string) => ({ type: 'boolean', describe }) as const;

/** The flags that `add` and `edit` share. */
export const PROJECT_OPTIONS = {
  branch: textOption('The trunk that tasks land on'),
  agent: textOption('claude, codex, opencode, gemini, or a provider from agents.json'),
  reviewer: textOption('The provider that reviews its tasks (default: the one that codes)'),
  check: listOption('A required check, as <command> or "<name>: <command>" (repeatable)'),
  setup: listOption('A command that readies a fresh workspace (repeatable)'),
  'setup-input': listOption(
    'A file that setup depends on; while all are unchanged, it is not run again (repeatable)',
  ),
  copy: listOption('An ignored file, such as .env, that each workspace gets from the checkout (repeatable)'),
  ...SANDBOX_OPTIONS,
  landing: textOption('Where checked work goes: trunk (the default), branch or pull-request'),
  approval: textOption('required: checked and reviewed work waits for `queue land`; or none'),
  'follow-ups': countOption('--follow-ups', 'How many follow-ups one pull request may get (default: 3)', 100),
  ...limitOptions('each task', true),
  'github-api': textOption("GitHub's API address, for an Enterprise server"),
  labels: listOption('Labels that a worker needs to run its items, with commas between them'),
  push: action('Fetch trunk from origin, and push what lands'),
  'timeout-secs': {
    type: 'number',
    requiresArg: true,
    describe: "An agent session's deadline (0 or unset: 3600)",
    coerce: (seconds: number): number => {
      if (Number.isSafeInteger(seconds) && seconds >= 0) return seconds;
      throw new UsageError('--timeout-secs takes a whole number of seconds');
    },
  },
  stack: textOption(STACKS.join(', ')),
  repo: textOption('owner/name'),
  notes: textOption('Free text'),
  iterate: action('Let maintenance propose improvements'),
  maintain: action('Let maintenance update dependencies'),
  audit: action('Let maintenance scan dependencies'),
  release: action('Let maintenance release security fixes'),
  'update-policy': textOption(UPDATE_POLICIES.join(', ')),
  'install-command': textOption('How to install the project after maintenance'),
  'install-brew': textOption('Its Homebrew formula, instead'),
  'installs-skill': textOption('true, false or a command'),
} as const;

type Flags = InferredOptionTypes<typeof PROJECT_OPTIONS>;

/** The request's fields for those flags that were given. */
export function projectFields(flags: Flags) {
  const { branch, agent, stack, repo, notes, iterate, maintain, push, audit, release } = flags;
  return {
    branch,
    agent,
    reviewer: flags.reviewer,
    stack,
    repo,
    notes,
    iterate,
    maintain,
    push,
    audit,
    release,
    install_command: flags['install-command'],
    install_brew: flags['install-brew'],
    installs_skill: flags['installs-skill'],
    timeout_secs: flags['timeout-secs'],
    update_policy: flags['update-policy'],
    checks: flags.check?.filter(Boolean).map(parseCheck),
    setup: flags.setup?.filter(Boolean),
    setup_inputs: flags['setup-input']?.filter(Boolean),
    copy: flags.copy?.filter(Boolean),
    ...sandboxFields(flags),
    landing: flags.landing,
    approval: flags.approval,
    follow_ups: flags['follow-ups'],
    ...limitsOf(flags),
    github_api: flags['github-api'],
    labels: flags.labels?.filter(Boolean),
  };
}
