// The smallest adapter: one request on stdin, one result on stdout.
import { json } from 'node:stream/consumers';

const { prompt } = await json(process.stdin);
console.log(JSON.stringify({ type: 'result', status: 'completed', output: `You said: ${prompt}` }));
