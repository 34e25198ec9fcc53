import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { responseTo } from "./http.js";
import { HttpClient } from "./http-client.js";

test.each([
  ["close", 15],
  ["keep-alive", 1],
])("with connection: %s, 15 requests take %i sockets and leak none", async (connection, sockets) => {
  const accepted = vi.fn();
  const server = createServer((_, response) => response.writeHead(200, { connection }).end("ok"));
  await once(server.on("connection", accepted).listen(0, "127.0.0.1"), "listening");
  const client = new HttpClient(new URL(`http://127.0.0.1:${server.address().port}`), {});
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(async () => {
    warn.mockRestore();
    await client.close();
    server.close();
  });
  for (let count = 0; count < 15; count++) {
    const { body } = await responseTo((handler) => client.send({ path: "/", headers: {} }, handler), undefined);
    expect(await text(body)).toBe("ok");
  }
  expect([accepted.mock.calls.length, warn.mock.calls]).toEqual([sockets, []]);
});
