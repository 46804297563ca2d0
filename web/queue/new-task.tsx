import { type ClipboardEvent, type DragEvent, useLayoutEffect, useRef, useState } from 'react';
import { Link, useLocation, useSearchParams } from 'wouter';
import { withoutFlags } from '#domain/dashboard/wording';
import { listSome } from '#domain/text';
import { useCall } from '../api/calls';
import { readDraft, writeDraft } from '../api/drafts';
import { ActionForm, BoxField, type Fields, Submit } from '../parts/form';
import { Section } from '../parts/layout';
import { AttachedFiles, FileButton, useAttachments } from './attachments';
import { submitTasks } from './submit-task';
import { MoreOptions } from './task-options';

const DRAFT = 'new task';
const DRAFT_ID = `${DRAFT}: id`;

const newId = () => crypto.getRandomValues(new Uint32Array(4)).join('-');
const draftFields = () => readDraft<Record<string, string>>(DRAFT);

export function NewTask() {
  const projects = useCall('registryList', {}).data?.projects.map(({ name }) => name);
  const [address] = useSearchParams();
  const [, navigate] = useLocation();
  const attachments = useAttachments(`${DRAFT}: files`);
  const description = useRef<HTMLTextAreaElement>(null);
  const [isDroppable, setDroppable] = useState(false);

  // Once a project is shown, only the owner changes it: not a filter, and not a project that comes or goes.
  const [chosen, setChosen] = useState<string>();
  const offered = address.get('project') ?? (projects?.length === 1 ? projects[0] : undefined);
  const project = draftFields()?.project ?? chosen ?? offered ?? '';
  if (project !== (chosen ?? '')) setChosen(project);
  const projectField = useRef<HTMLSelectElement>(null);
  useLayoutEffect(() => {
    // As the default too, so that the next task starts with it.
    for (const option of projectField.current?.options ?? [])
      option.defaultSelected = option.value === project;
    if (projectField.current) projectField.current.value = project;
  });

  // Every tab that shows this draft has its id, and keeps that after another tab has sent it.
  const draftId = useRef(newId());
  draftId.current = readDraft<string>(DRAFT_ID) ?? draftId.current;
  function keepWithDraft() {
    writeDraft(DRAFT_ID, draftId.current);
    if (project) writeDraft(DRAFT, { project, ...draftFields() });
  }

  async function submit(field: Fields) {
    writeDraft(DRAFT_ID, draftId.current);
    const tasks = await submitTasks(field, await attachments.whenStored(), draftId.current);
    writeDraft(DRAFT_ID, undefined);
    draftId.current = newId();
    attachments.clear();
    const href = tasks.length === 1 ? `/items/${tasks[0]?.id}` : '/queue';
    const duplicate = tasks.every((task) => task.duplicate);
    const warnings = [...new Set(tasks.flatMap((task) => task.warnings))];
    if (field('wait')) navigate(href);
    const queued = `${duplicate ? 'Already queued' : 'Queued'} for ${listSome(tasks.map((task) => task.project))}.`;
    return { text: [queued, ...warnings.map((each) => `Warning: ${withoutFlags(each)}`)].join(' '), href };
  }
  function describe(text: string) {
    const field = description.current;
    if (!field) return;
    field.value = [field.value.trim(), text].filter(Boolean).join('\n\n');
    field.dispatchEvent(new Event('input', { bubbles: true }));
  }
  function paste(event: ClipboardEvent) {
    // What is copied from a document often comes with a picture of itself.
    const { files, types } = event.clipboardData;
    if (files.length === 0 || (types.includes('text/html') && types.includes('text/plain'))) return;
    event.preventDefault();
    attachments.add(files);
  }
  function drag(event: DragEvent) {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    setDroppable(event.type === 'dragover');
    if (event.type === 'drop') attachments.add(event.dataTransfer.files);
  }

  return (
    <Section
      title="New task"
      note={projects?.length === 0 && <Link href="/new/project">Add a project first</Link>}
    >
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the Attach button does the same without a pointer. */}
      <div
        className="card new-task"
        data-droppable={isDroppable}
        onPaste={paste}
        onDragOver={drag}
        onDragLeave={drag}
        onDrop={drag}
        onInput={keepWithDraft}
      >
        <ActionForm draft={DRAFT} id="new-task" act={submit}>
          <textarea
            ref={description}
            name="description"
            rows={2}
            aria-label="What the agent is to do"
            placeholder="What the agent is to do. Paste or drop files to attach them."
          />
          <AttachedFiles {...attachments} />
          <div className="actions">
            <select
              ref={projectField}
              name="project"
              aria-label="Project"
              onChange={({ target }) => setChosen(target.value)}
            >
              <option value="">Choose a project</option>
              {[...new Set([...(projects ?? []), project])].filter(Boolean).map((name) => (
                <option key={name} value={name}>
                  {projects?.includes(name) === false ? `${name} (not registered)` : name}
                </option>
              ))}
            </select>
            <FileButton name="attach" multiple onPick={attachments.add}>
              Attach
            </FileButton>
            <BoxField name="approve" label="Ask me before it lands" />
            <Submit className="primary last">Queue task</Submit>
          </div>
          <MoreOptions project={project} describe={describe} />
        </ActionForm>
      </div>
    </Section>
  );
}
