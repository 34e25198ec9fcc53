import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { logWriter } from "./log-writer.js";

test("a log that nobody reads stops growing, and later says how much it lost", async () => {
  const stream = new PassThrough({ highWaterMark: 1, encoding: "utf8" });
  const log = logWriter(stream, 20);
  for (let id = 0; id < 10; id++) await nextTurn(log({ id }));
  let read = "";
  await nextTurn(stream.on("data", (text) => (read += text)));
  await nextTurn(log({ id: 10 }));
  const loss = "thinkfold: The log was not read in time. Lines dropped: 7.";
  expect(read.split("\n")).toEqual(['{"id":0}', '{"id":1}', '{"id":2}', loss, '{"id":10}', ""]);
});
