import { hasCode } from '#domain/errors';
import { foundryVersion } from '#host/programs';

// `foundry watch | head` is ordinary use, not a failure.
process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? 0 : 1));

const [first, second] = process.argv.slice(2);

// The version is answered before anything else is loaded.
if (first !== '--version' && first !== '-v')
  void import('./dispatch').then(({ dispatch }) => dispatch(process.argv.slice(2)));
else if (second === undefined) process.stdout.write(`${foundryVersion()}\n`);
else {
  process.stderr.write(`${first} takes no other argument; give it alone\n`);
  process.exitCode = 2;
}
