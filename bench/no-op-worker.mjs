// A BullMQ worker that does nothing, in a process of its own. It says when each job is done.
import { Worker } from 'bullmq';

const worker = new Worker('no-op', async () => {}, {
  connection: { path: process.argv[2] },
  concurrency: 50,
});
worker.on('completed', ({ id }) => process.send(id));
await worker.waitUntilReady();
process.send('ready');
