/**
 * Passes each request of `client` to `handle(call, send)`. The engine and the commands write through
 * clients that they make with `writingAs`, so the requests of those pass through it too.
 */
export function intercept(client, handle) {
  const [request, writingAs] = [client.request.bind(client), client.writingAs.bind(client)];
  client.request = async (call, options) => handle(call, () => request(call, options));
  client.writingAs = (writer) => intercept(writingAs(writer), handle);
  return client;
}
