import { expect, test } from "vitest";
import { backoffMs, type HttpHandler, jsonBodyOf, responseTo } from "./http.js";

/** The response to a request whose handler the test drives. */
async function started(signal?: AbortSignal) {
  const request = { handler: undefined as unknown as HttpHandler<unknown>, isCancelled: false };
  const response = await responseTo((handler) => {
    request.handler = handler;
    handler.head(200, {});
    const cancel = () => {
      request.isCancelled = true;
    };
    return { resume() {}, cancel };
  }, signal);
  return { request, response };
}

test("the backoff doubles up to a limit, and is drawn from the upper half", () => {
  expect([1, 2, 3, 100].map((failures) => backoffMs(failures, 1))).toEqual([250, 500, 1000, 8000]);
  expect(backoffMs(2, 0)).toBe(250);
});

test("a body gives the bytes that came before a failure, and then throws it", async () => {
  const { request, response } = await started();
  request.handler.data(Buffer.from("half"));
  request.handler.fail(new Error("reset"));
  const chunks = response.body[Symbol.asyncIterator]();
  expect(String((await chunks.next()).value)).toBe("half");
  await expect(chunks.next()).rejects.toThrow("reset");
});

test("an abort cancels the request, and its reason comes from the body", async () => {
  const stop = new AbortController();
  const { request, response } = await started(stop.signal);
  stop.abort(new Error("enough"));
  expect(request.isCancelled).toBe(true);
  await expect(jsonBodyOf(response, 10)).rejects.toThrow("enough");
});

test("a JSON body that is too long is not read to its end", async () => {
  const { request, response } = await started();
  request.handler.data(Buffer.from("[1, 2, 3]"));
  expect(await jsonBodyOf(response, 8)).toBeUndefined();
  expect(request.isCancelled).toBe(true);
});
