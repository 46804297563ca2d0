import { useRef } from 'react';
import { call, ORIGIN, useCall } from '../api/calls';
import { ActionForm, type Fields } from '../parts/form';
import { Section } from '../parts/layout';
import { Empty } from '../parts/states';

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

export function NewTask({ project: chosen }: { project: string }) {
  const projects = useCall('registryList', {}).data?.projects;
  // Sending the same task again, after an answer was lost, must not pay for it twice.
  const attempt = useRef({ request: '', key: '' });
  async function submit(field: Fields) {
    const project = field('project');
    const payload = {
      project,
      workflow: 'task',
      prompt: field('prompt'),
      operator_origin: ORIGIN,
      agent_provider: field('agent') || undefined,
    };
    const request = {
      event_type: 'execution_requested',
      project,
      payload_json: JSON.stringify(payload),
      throttle: field('dry') ? 1 : 0,
    };
    if (attempt.current.request !== JSON.stringify(request))
      attempt.current = { request: JSON.stringify(request), key: newKey() };
    await call('emit', { ...request, idempotency_key: attempt.current.key });
    attempt.current = { request: '', key: '' };
    return `Queued for ${project}.`;
  }
  if (projects?.length === 0)
    return (
      <Empty>
        Tasks need a project. In a repository, run <code>foundry registry add .</code>
      </Empty>
    );
  return (
    <Section title="New task">
      <div className="card">
        <ActionForm draft="new task" id="new-task" act={submit}>
          <textarea
            name="prompt"
            rows={2}
            required
            aria-label="What the agent is to do"
            placeholder="What the agent is to do"
          />
          <div className="actions">
            <select
              key={`${chosen}${Boolean(projects)}`}
              name="project"
              aria-label="Project"
              required
              defaultValue={chosen || undefined}
            >
              {projects?.map(({ name }) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
            <input name="agent" aria-label="Agent" placeholder="Agent (optional)" size={14} />
            <label>
              <input type="checkbox" name="dry" />
              Dry run
            </label>
            <button type="submit" className="primary last">
              Queue task
            </button>
          </div>
        </ActionForm>
      </div>
    </Section>
  );
}
