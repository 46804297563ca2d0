// Moves trunk, under a keeper, so that a worker's death cannot leave the move half made.
import { readFileSync } from 'node:fs';
import { messageOf } from '#domain/errors';
import type { LandingIntent, MoveOutcome } from './intent';
import { moveTrunk } from './move-trunk';

void moveTrunk(JSON.parse(readFileSync(0, 'utf8')) as LandingIntent)
  .catch((error): MoveOutcome => ({ outcome: 'blocked', blocked: 'git_failed', detail: messageOf(error) }))
  .then((outcome) => process.stdout.write(JSON.stringify(outcome)));
