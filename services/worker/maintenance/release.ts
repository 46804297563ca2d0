import type { WorkflowEnding } from '#domain/events/catalogue';
import { argvOf } from '#domain/gates/gate';
import { declaredVersions, installCommands, VERSION_FILES } from '#domain/maintenance/objectives';
import { allowedEnvironment } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { deadlineSecs, type Project, trunkOf } from '#domain/registry/project';
import { Git, gitComplaint } from '#host/git/git';
import { REMOTE } from '#host/git/trunk';
import { runRepeatable } from '#host/processes/supervision';
import type { Step } from '#operations/engine/step';

/** Tags the commit with the version that it introduced. A tag that exists is never moved. */
export async function tagRelease(project: Project, commit: string): Promise<WorkflowEnding> {
  const git = new Git(project.path);
  const before = declaredVersions(await git.readTexts(`${commit}^`, VERSION_FILES));
  const version = declaredVersions(await git.readTexts(commit, VERSION_FILES)).find(
    (each, index) => each !== undefined && each !== before[index],
  );
  if (version === undefined)
    return {
      success: false,
      summary: `no new version in ${VERSION_FILES.join(', ')}; tag ${commit} yourself`,
    };
  const tag = `refs/tags/v${version}`;
  const tagged = await git.commitOf(tag);
  if (tagged !== undefined && tagged !== commit)
    return { success: false, summary: `v${version} already names another commit` };
  if (tagged === undefined) await git.run(['update-ref', tag, commit, '']);
  if (!trunkOf(project).push) return { success: true, summary: `tagged v${version}` };
  const pushed = await git.attempt(['push', '--quiet', REMOTE, tag], { hooks: true, timeoutMs: 120_000 });
  return {
    success: pushed.code === 0,
    summary: `tagged v${version}, and ${pushed.code === 0 ? 'pushed it' : `could not push it: ${gitComplaint(pushed)}`}`,
  };
}

/** Runs in the owner's checkout, where an install that links to its source expects to be. */
export async function installLocally(step: Step, project: Project): Promise<WorkflowEnding> {
  const commands = installCommands(project);
  for (const [index, command] of commands.entries()) {
    const launch = {
      argv: argvOf(command),
      cwd: project.path,
      env: allowedEnvironment(step.env),
      deadline_ms: deadlineSecs(project) * 1000,
    };
    const { exit } = await runRepeatable(step, `install-${index}`, launch);
    if (!succeeded(exit)) return { success: false, summary: `\`${command}\` ${describeExit(exit, launch)}` };
  }
  return { success: true, summary: `ran ${commands.join(', then ')}` };
}
