import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ScriptedModel } from "../src/models/scripted.js";
import { handleFor } from "../src/session/handles.js";
import { evaluated } from "./support/evaluations.js";
import { CHAT, MESSAGES, RESPONSES, SUM, startServing, startUpstream } from "./support/served.js";
import { temporaryFolder } from "./support/tiny-files.js";

const disk = vi.hoisted(() => ({ isFull: false }));
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const append = (file, text) => {
    fs.appendFileSync(file, disk.isFull ? text.slice(0, 20) : text);
    if (disk.isFull) throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  };
  return { ...fs, appendFileSync: append };
});

const newFile = async () => join(await temporaryFolder(), "traffic.jsonl");
const rowsIn = (file) =>
  readFileSync(file, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const user = (content) => ({ role: "user", content });

function watched() {
  const prompts = [];
  const scripted = new ScriptedModel(({ prompt: { date, ...prompt } }) => {
    prompts.push(JSON.parse(JSON.stringify(prompt)));
    return prompt.responseFormat ? '{"a":1}' : "The answer is: billing";
  });
  return { name: "toy", model: handleFor(scripted, { name: "toy" }), prompts };
}

test("eval sends a model just what serve sent it, in every protocol", async () => {
  const [record, served] = [await newFile(), watched()];
  const { send } = await startServing({ record, models: [served], apiKey: "secret-key", strategy: "single" });
  const parameters = { type: "object", properties: { id: { type: "number" } } };
  const schema = { type: "object", properties: { a: { type: "number" } } };
  const requests = [
    [
      CHAT,
      {
        messages: [{ role: "developer", content: "Be brief. " }, user("Où\u00a0?\r\n")],
        stop: "END",
        user: "ann",
        stream: true,
      },
    ],
    [CHAT, { messages: [user("My card")], thinkfold: { choices: ["billing", "shipping"] }, temperature: 0 }],
    [RESPONSES, { instructions: "Count.", input: "A?", text: { format: { type: "json_schema", name: "n", schema } } }],
    [
      MESSAGES,
      {
        max_tokens: 50,
        system: "Help.",
        tools: [{ name: "order", input_schema: parameters }],
        messages: [
          user("Order 7?"),
          { role: "assistant", content: [{ type: "tool_use", id: "t1", name: "order", input: { id: 7 } }] },
          user([{ type: "tool_result", tool_use_id: "t1", content: "sent" }]),
        ],
      },
    ],
  ];
  for (const [path, body] of requests) {
    expect((await send(path, body, { authorization: "Bearer secret-key", "x-trace": "private" })).status).toBe(200);
  }
  expect((await send(CHAT, { messages: SUM })).status).toBe(401);
  expect(readFileSync(record, "utf8")).not.toMatch(/secret|private|ann|127\.0/);
  expect(statSync(record).mode & 0o777).toBe(0o600);
  expect(rowsIn(record)).toMatchObject([{}, { temperature: 0 }, {}, { max_tokens: 50 }]);

  const tested = watched();
  const options = { models: [tested], match: "toy", strategies: ["single"], concurrency: 1 };
  expect((await evaluated(record, options, await temporaryFolder())).rows[0]).toMatchObject({
    questions: 4,
    failed: 0,
  });
  expect(tested.prompts).toEqual(served.prompts);
});

test("a request that is passed through is kept, unless it failed or eval could not send it again", async () => {
  const record = await newFile();
  const upstream = await startUpstream((body, response) => response.writeHead(body.seed ? 500 : 200).end("{}"));
  const { chat, logged } = await startServing({ record, upstream: upstream.named, allowMediaUrls: true });
  const shown = (url) => [user([{ type: "image_url", image_url: { url, detail: "low" } }])];
  const PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
  const statuses = [];
  for (const fields of [
    {},
    { messages: shown(PIXEL) },
    { seed: 1 },
    { messages: shown("https://example.com/a.png?token=1") },
    { messages: shown("data:image/png;base64,AAAA") },
    { messages: [...SUM, { role: "assistant", content: "It is" }] },
    { messages: [{ role: "system", content: "Write." }] },
    { tools: [{ type: "web_search" }] },
  ])
    statuses.push((await chat({ model: "up", ...fields })).status);
  expect(statuses).toEqual([200, 200, 500, 200, 200, 200, 200, 200]);
  expect(rowsIn(record).map(({ messages }) => messages)).toEqual([SUM, shown(PIXEL)]);
  expect(logged).toEqual([expect.stringContaining("left out of the recording")]);
});

test("it appends after a restart, without the line that a kill tore", async () => {
  const record = await newFile();
  writeFileSync(record, "", { mode: 0o644 });
  for (const torn of ['{"rec', '{"recorded":"2026","messages":[{"ro', ""]) {
    const { chat, server } = await startServing({ record });
    await chat();
    await server.drain();
    appendFileSync(record, torn);
  }
  expect(rowsIn(record).map(({ messages }) => messages)).toEqual([SUM, SUM, SUM]);
  expect(statSync(record).mode & 0o777).toBe(0o600);
});

test("it keeps its share, and stops at its limit", async () => {
  const record = await newFile();
  const { chat, logged } = await startServing({ record, recordShare: 0.5, recordLimit: 0.001 });
  const random = vi.spyOn(Math, "random");
  for (const [draw, length] of [
    [0.4, 300],
    [0.6, 301],
    [0.1, 302],
    [0.1, 303],
    [0.1, 1],
  ]) {
    random.mockReturnValue(draw);
    await chat({ messages: [user("a".repeat(length))] });
  }
  random.mockRestore();
  expect(rowsIn(record).map(({ messages }) => messages[0].content.length)).toEqual([300, 302]);
  expect(logged).toEqual([expect.stringContaining("--record-limit")]);
});

test("a full disk fails no request, and leaves no half line", async () => {
  const record = await newFile();
  const { chat, logged } = await startServing({ record });
  await chat();
  const before = readFileSync(record, "utf8");
  disk.isFull = true;
  const statuses = [(await chat()).status, (await chat()).status];
  disk.isFull = false;
  expect([statuses, readFileSync(record, "utf8")]).toEqual([[200, 200], before]);
  expect(logged).toEqual([expect.stringContaining("ENOSPC")]);
});

test("another file, or one that cannot be written, is refused at the start", async () => {
  const record = await newFile();
  for (const text of ["question,answer\nA?,1\n", '{"messages":[]}']) {
    writeFileSync(record, text);
    await expect(startServing({ record })).rejects.toThrow("is not a recording");
    expect(readFileSync(record, "utf8")).toBe(text);
  }
  mkdirSync(`${record}.d`);
  await expect(startServing({ record: `${record}.d` })).rejects.toThrow("is not a recording");
  await expect(startServing({ record: `${record}.e/a.jsonl` })).rejects.toThrow("Cannot write");
  await expect(startServing({ recordShare: 0.1 })).rejects.toThrow("--record-share needs --record");
});
