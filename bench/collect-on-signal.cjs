// Preloaded into the services by a benchmark, to tell memory that is in use from what V8 has yet to hand back.
process.on('SIGUSR2', () => {
  const session = new (require('node:inspector').Session)();
  session.connect();
  session.post('HeapProfiler.collectGarbage', () => setImmediate(() => session.disconnect()));
});
