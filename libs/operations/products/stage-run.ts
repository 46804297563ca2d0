import { hasCode, messageOf } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { corrected } from '#domain/products/prompts';
import { Run } from '../engine/run';
import type { ProductCheckout, ProductTurn } from './checkout';

/**
 * The run of one stage. Only its turns are steps: its owner may edit any file before a stage that was cut short runs
 * again, so files are read and checks are run anew each time.
 */
export class StageRun extends Run {
  constructor(
    readonly checkout: ProductCheckout,
    ...run: ConstructorParameters<typeof Run>
  ) {
    super(...run);
  }

  /** The specialist's answer. A turn is known by the documents that it rests on, so an edit of those asks again. */
  ask(turn: ProductTurn): Promise<string> {
    const { checkout } = this;
    const key = JSON.stringify([
      checkout.product.round,
      checkout.stage,
      checkout.basis(),
      turn.name,
      turn.subject,
    ]);
    const name = `${turn.name} ${sha256(key).slice(0, 12)}`;
    return this.step({ name }, async () => ({ value: await checkout.answer(key, turn) }));
  }

  /** Asks, and asks once more if `accept` refuses the result. */
  async askUntilValid<T>(turn: ProductTurn, accept: (answer: string) => T | Promise<T>): Promise<T> {
    const answer = await this.ask(turn);
    try {
      return await accept(answer);
    } catch (error) {
      if (!hasCode(error, 'INVALID_ARGUMENT', 'NOT_FOUND')) throw error;
      this.checkout.observer.line(`Refused: ${messageOf(error)}`);
      const request = corrected(turn.request, messageOf(error));
      return accept(await this.ask({ ...turn, name: `${turn.name}, corrected`, request }));
    }
  }
}
