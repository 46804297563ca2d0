import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { FoundryError } from '../errors';
import type { TaskResult } from '../tasks/result';
import { applyOutcome, judgeAnswer, outcomeWithoutAgent, recordArrival } from './advance';
import { type Campaign, type CampaignStatus, countsOf, hasEnded, maxCycles, statusOf } from './campaign';
import { cancel, complete, decide, pause, resume } from './owner-actions';

const ALLOWED: Record<CampaignStatus, CampaignStatus[]> = {
  staged: ['active', 'paused', 'completed', 'cancelled'],
  active: ['paused', 'escalated', 'completed', 'cancelled'],
  paused: ['active', 'completed', 'cancelled'],
  escalated: ['active', 'paused', 'completed', 'cancelled'],
  completed: [],
  cancelled: [],
};

const move = fc.record({
  kind: fc.oneof(
    {
      weight: 14,
      arbitrary: fc.constantFrom('form', 'form', 'form', 'result', 'result', 'resume', 'decide', 'pause'),
    },
    fc.constantFrom('complete', 'cancel'),
  ),
  says: fc.constantFrom('advance', 'advance', 'advance', 'done', 'escalate'),
  verdict: fc.constantFrom('complete', 'defect', 'defect', 'runner_error', 'blocked_on_decision'),
  green: fc.boolean(),
  add_cycles: fc.nat(1),
});

test('no run of results, formations and owner actions breaks a rule of campaigns', () => {
  const seen = new Set<string>();
  fc.assert(
    fc.property(fc.array(move, { minLength: 30, maxLength: 80 }), (moves) => {
      let campaign: Campaign = {
        name: 'c',
        project: 'p',
        mission: 'm',
        done_evidence: [],
        authorized_by: 'owner',
        budget: { max_cycles: 3, max_tokens: 50 },
      };
      let [inFlight, tokens] = [false, 0];
      const set = (next: Campaign) => {
        const [from, to] = [statusOf(campaign), statusOf(next)];
        if (from !== to) seen.add(`${from}>${to}`);
        expect([from, ...ALLOWED[from]]).toContain(to);
        const { cycles_completed, cycles_landed } = countsOf(next);
        expect([cycles_landed <= cycles_completed, cycles_completed <= maxCycles(next)]).toEqual([
          true,
          true,
        ]);
        expect(next.open_escalation !== undefined).toBe(to === 'escalated');
        expect((next.owner_decisions ?? []).slice(0, campaign.owner_decisions?.length ?? 0)).toEqual(
          campaign.owner_decisions ?? [],
        );
        if (hasEnded(next)) expect(next.pending_run_result).toBeUndefined();
        campaign = next;
      };
      for (const [step, { kind, says, verdict, green, add_cycles }] of moves.entries()) {
        const spend = { sessions: 1, input_tokens: tokens, output_tokens: 0, basis: 'unmeasured' } as const;
        const raise = { add_cycles, add_usd: 0, add_tokens: 0, add_stalled_cycles: 0 };
        const pending = campaign.pending_run_result;
        try {
          if (kind === 'result' && inFlight) {
            const request = {
              campaign: 'c',
              run_event_id: `evt_${step}`,
              run_result: {
                verdict,
                landed: verdict === 'complete',
                detail: 'd',
                finding: 'f',
              } as TaskResult,
            };
            set(recordArrival(campaign, request, step));
            expect(recordArrival(campaign, request, step)).toBe(campaign);
            [inFlight, tokens] = [false, tokens + 10];
          } else if (kind === 'form' && !inFlight) {
            set(recordArrival(campaign, { campaign: 'c' }, step));
            const results = [
              {
                name: 'g',
                command: 'g',
                required: true,
                passed: green,
                output: '',
                exit_code: 0,
                duration_ms: 0,
              },
            ];
            const outcome =
              outcomeWithoutAgent(campaign, spend) ??
              judgeAnswer({ decision: says, reason: 'r', objective: 'o' }, campaign, { results, spend });
            if (outcome.decision === 'done') expect(green).toBe(true);
            inFlight = outcome.decision === 'advance';
            if (inFlight) expect([statusOf(campaign), tokens < 50]).toEqual(['active', true]);
            set(applyOutcome(campaign, `evt_${step}`, outcome, results, step).campaign);
          } else if (kind === 'pause' || kind === 'resume' || kind === 'decide') {
            set(
              (kind === 'pause'
                ? pause(campaign, step)
                : kind === 'resume'
                  ? resume(campaign, raise, spend, step)
                  : decide(campaign, `d${step}`, raise, spend, step)
              ).campaign,
            );
            expect(campaign.pending_run_result).toBe(pending);
          } else if (kind === 'complete') set(complete(campaign, 'r', step).campaign);
          else if (kind === 'cancel')
            set(cancel(campaign, { reason: 'r', terminate_now: false, discard_work: false }, step).campaign);
        } catch (error) {
          if (!(error instanceof FoundryError && error.code === 'FAILED_PRECONDITION')) throw error;
        }
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect([...seen].sort()).toEqual(
    Object.entries(ALLOWED)
      .flatMap(([from, targets]) => targets.map((to) => `${from}>${to}`))
      .sort(),
  );
});
