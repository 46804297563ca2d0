/** A workspace as the runtime before `runtime.json` left it. */
export const LEGACY_FILES = {
  '.foundry/install.json': '{"schema_version":1,"version":"0.2.0"}',
  '.foundry/project.json': '{"schema_version":1,"name":"old","checks":[{"name":"test","command":["true"]}]}',
  '.foundry/state/runs/first/state.json': '{"schema_version":1,"status":"completed","approved":true}',
  'docs/plan.md': '# The plan\n',
};
