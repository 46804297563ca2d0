import { precondition } from '#domain/errors';
import { timestamp } from '#domain/time';
import { dashboardUrl, httpAddress } from '#domain/transport';
import type { Context } from '#operations/context';
import type { Handlers } from '../handlers-type';
import { type Gate, SIGN_IN_PATH } from './gate';

export const signInHandler = ({ env }: Context, gate: Gate, boundPort: () => number | undefined) =>
  ({
    async createSignIn() {
      const port = boundPort();
      if (port === undefined)
        throw precondition(
          `${httpAddress(env).address} was taken, so no dashboard is served; set FOUNDRY_HTTP_ADDR, and restart`,
        );
      const { code, expiresAt } = gate.newCode();
      return {
        url: `${dashboardUrl(env, port)}${SIGN_IN_PATH}?code=${code}`,
        expires_at: timestamp(expiresAt),
      };
    },
  }) satisfies Handlers;
