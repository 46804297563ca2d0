import { captureSources, recordDesign, recordResearch } from '#operations/scoped/preparation';
import type { Binding, Tool } from '../tool';
import { changingTool, reportOf, workspaceOf } from './work-tool';

export function preparationTools(binding: Binding): Tool[] {
  const workspace = workspaceOf(binding);
  return [
    changingTool<{ selection: object }>(
      'foundry_capture_sources',
      'Call this with the sources that the first research assignment asks for. Foundry reads one to five public HTTPS pages or local documents, with no account or browser session, and keeps what it read. Then ask for the research assignment again.',
      { selection: reportOf('{"sources": [{"kind": "https" or "local", "location": "…"}]}') },
      (caller, { selection }, { signal }) => captureSources(workspace, caller, selection, signal),
    ),
    changingTool<{ report: object }>(
      'foundry_record_research',
      'Call this with the result of the second research assignment. Each quote must occur in its captured excerpt. It removes any earlier plan and Design.',
      { report: reportOf("As the research assignment's output_schema says.") },
      (caller, { report }) => recordResearch(workspace, caller, report),
    ),
    changingTool<{ report: object }>(
      'foundry_record_design',
      "Call this with the designer's result, once the plan is approved. Its images and component sources are checked and frozen as the baseline. The owner must then approve again before anything is built.",
      { report: reportOf("As the designer assignment's output_schema says.") },
      (caller, { report }) => recordDesign(workspace, caller, report),
    ),
  ];
}
