import { Link } from 'wouter';
import type { Sentinel } from '#proto/foundry';
import { call, useCall } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { Badge } from '../parts/text';
import { Refusal } from '../projects/problems';
import { sentinelAddress } from './work';

export const SentinelBadges = ({ enabled, refusal, problem, emit_throttle }: Sentinel) => (
  <>
    {!enabled && <Badge of="disabled" />} {emit_throttle !== 0 && <Badge of="dry run" />}{' '}
    {problem ? (
      <span className="badge bad">never fires</span>
    ) : (
      refusal && <span className="badge bad">refused</span>
    )}
  </>
);

/** Why it starts no work. */
export const SentinelTrouble = ({ name, problem, refusal }: Sentinel) =>
  [problem, refusal && `each firing is refused: ${refusal}`].filter(Boolean).map((message) => (
    <Refusal key={message} message={message}>
      <Link href={`${sentinelAddress(name)}/edit`}>Edit {name}</Link>
    </Refusal>
  ));

export function FileTrouble() {
  const problem = useCall('sentinelList', {}).data?.problem;
  if (!problem) return null;
  return <Refusal message={problem}>Until then, this is what it last held, and no schedule fires.</Refusal>;
}

async function setEnabled(name: string, enabled: boolean) {
  await call(enabled ? 'sentinelEnable' : 'sentinelDisable', { name });
  return `${enabled ? 'Enabled' : 'Disabled'} ${name}.`;
}

export function SentinelButtons({ name, enabled }: Sentinel) {
  const verb = enabled ? 'Disable' : 'Enable';
  const toggle = async () => ({
    text: await setEnabled(name, !enabled),
    undo: () => setEnabled(name, enabled),
  });
  async function run() {
    const { work_item_id } = await call('sentinelRun', { name });
    return { text: `Fired ${name}.`, href: work_item_id ? `/items/${work_item_id}` : undefined };
  }
  return (
    <>
      <ActionButton label={`Run now: ${name}`} act={run}>
        Run now
      </ActionButton>
      <ActionButton label={`${verb} ${name}`} className="toggle" act={toggle}>
        {verb}
      </ActionButton>
    </>
  );
}
