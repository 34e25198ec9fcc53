import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { PATIENTLY } from "./support/processes.js";
import { CHAT, chunksOf, SUM, startServing, steerable } from "./support/served.js";

async function startHeld(settings = {}) {
  const toy = steerable();
  toy.allow(2);
  const serving = await startServing({ models: [toy.named], strategy: "cons@3", ...settings });
  const shows = (line: string) => expect.poll(serving.metrics, PATIENTLY).toContain(line);
  const made = (tokens: number) => expect.poll(() => toy.scripted.generatedTokens, PATIENTLY).toBe(tokens);
  return { ...serving, toy, shows, made };
}

test.each([false, true])("a client that leaves stops its branches, which are counted (stream: %s)", async (stream) => {
  const { url, toy, shows, made } = await startHeld();
  const client = new AbortController();
  const body = JSON.stringify({ messages: SUM, stream });
  fetch(url + CHAT, { method: "POST", body, signal: client.signal }).catch(() => {});
  await made(6);
  client.abort();
  await shows('strategy="cons",status="499"} 1');
  await shows('thinkfold_requests_in_flight{backend="embedded"} 0');
  await shows('kind="generated"} 6');
  expect(toy.scripted.openBranches).toBe(0);
});

test("a client that leaves stops its pipelined requests too", async () => {
  const { url, server, toy, made } = await startHeld();
  const { host, hostname, port } = new URL(url);
  const body = JSON.stringify({ messages: SUM });
  const socket = connect(Number(port), hostname);
  socket.write(`POST ${CHAT} HTTP/1.1\r\nhost: ${host}\r\ncontent-length: ${body.length}\r\n\r\n${body}`.repeat(2));
  await made(12);
  socket.destroy();
  await expect.poll(() => [server.busy, toy.scripted.openBranches], PATIENTLY).toEqual([0, 0]);
});

test("past the queue it answers 429, and those that wait are answered", async () => {
  const { chat, toy, shows } = await startHeld({ concurrency: 1, queue: 1 });
  const taken = [chat(), chat()];
  await shows('thinkfold_requests_queued{backend="embedded"} 1');
  expect(await chat({ stream: true })).toMatchObject({
    status: 429,
    headers: { "retry-after": "1" },
    json: { error: { type: "rate_limit_error" } },
  });
  toy.allow(99);
  expect((await Promise.all(taken)).map(({ status }) => status)).toEqual([200, 200]);
});

test("a drain finishes what it has, the queue too, and takes no more", async () => {
  const { server, chat, toy, shows } = await startHeld({ concurrency: 1 });
  const taken = [chat(), chat()];
  await shows('thinkfold_requests_queued{backend="embedded"} 1');
  const drained = server.drain();
  await expect(chat()).rejects.toThrow("ECONNREFUSED");
  toy.allow(99);
  expect((await Promise.all(taken)).map(({ json }) => json.thinkfold.answer)).toEqual(["42", "42"]);
  await drained;
});

test("a drain that runs out of time tells each client why", async () => {
  const { server, chat, open, made, toy } = await startHeld({ drain: 0, keepAlive: 0.01 });
  const whole = chat();
  const stream = await open(CHAT, { messages: SUM, stream: true });
  await made(12);
  await server.drain();
  expect(await whole).toMatchObject({ status: 503, json: { error: { code: "shutting_down" } } });
  expect(chunksOf(await text(stream)).at(-1).error.code).toBe("shutting_down");
  expect(toy.scripted.openBranches).toBe(0);
});

test("the metrics are well formed, and hold nothing that a client made up", async () => {
  const { chat, send, metrics } = await startServing();
  await chat({ model: "cons@3:temperature=0.123" });
  await chat({ model: "invented" });
  await send("/invented");
  const page = await metrics();
  const line = /^(# (HELP|TYPE) \w+ .+|\w+(\{\w+="[^"]*"(,\w+="[^"]*")*\})? ([\d.e+-]+|Nan))$/;
  expect(page.split("\n").filter((each) => each !== "" && !line.test(each))).toEqual([]);
  expect(page).not.toMatch(/invented|temperature/);
  expect(page).toContain('thinkfold_request_duration_seconds_bucket{le="+Inf",strategy="cons"} 1');
  expect(page).toContain('thinkfold_tokens_total{model="toy",strategy="cons",kind="generated"} 16');
  expect(page).toMatch(/^process_resident_memory_bytes [1-9]/m);
});
