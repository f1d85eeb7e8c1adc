/** Aborts when the process is asked to end. Asked again, the process ends at once. */
export function terminationSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const name of ['SIGTERM', 'SIGINT']) process.once(name, () => stopping.abort());
  return stopping.signal;
}
