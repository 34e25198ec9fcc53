/** The rest of an upstream's API. */
import { once } from "node:events";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { startServing, startUpstream } from "./support/served.js";

const KEY = "upstream-secret-1234";
const JSON_TYPE = { "content-type": "application/json" };
const BYTES = Buffer.from([0, 255, 128, 13, 10]);
const REPLY = '{ "data": [], "usage": {"prompt_tokens": 3} }';
const replying = (_, response) => response.writeHead(200, JSON_TYPE).end(REPLY);

async function startProxy(settings = {}, answer = replying) {
  const upstream = await startUpstream(() => {}, ["up"], answer);
  return { ...upstream, ...(await startServing({ upstream: { ...upstream.named, apiKey: KEY }, ...settings })) };
}

async function form(fields: Record<string, string>) {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) data.append(name, value);
  data.append("file", new Blob([BYTES]), "sound.wav");
  const made = new Response(data);
  return [Buffer.from(await made.arrayBuffer()), { "content-type": made.headers.get("content-type") }] as const;
}

test.each(["/v1/embeddings", "/v1/cons@8/embeddings", "/v1/cons%408/v1/embeddings/"])(
  "%s passes through, behind the clients' key and with the upstream's",
  async (path) => {
    const { send, others, entries } = await startProxy({ apiKey: "clients", strategy: "cons@3" });
    const body = { model: "embedder", input: ["Six."] };
    expect((await send(path, body)).status).toBe(401);
    expect((await send(path, body, { "x-api-key": "clients", cookie: "a=b" })).body).toBe(REPLY);
    const [{ url, bytes, headers }] = others;
    expect([others.length, url, JSON.parse(bytes)]).toEqual([1, "/v1/embeddings", body]);
    expect([headers.authorization, headers["x-api-key"], headers.cookie]).toEqual([
      `Bearer ${KEY}`,
      undefined,
      undefined,
    ]);
    await expect.poll(() => entries[1]).toMatchObject({ route: "upstream", model: "embedder", promptTokens: 3 });
  },
);

test("a form goes up byte for byte", async () => {
  const { send, others } = await startProxy();
  const [bytes, headers] = await form({ model: "whisper-1" });
  expect((await send("/v1/audio/transcriptions", bytes, headers)).status).toBe(200);
  expect(others).toMatchObject([{ bytes, headers }]);
});

test.each(["GET", "DELETE"])("%s keeps its query, beside that of the base URL", async (method) => {
  const upstream = await startUpstream(() => {}, ["up"], replying);
  const baseUrl = `${upstream.named.baseUrl}?api-version=1`;
  const { send } = await startServing({ upstream: { ...upstream.named, baseUrl } });
  await send("/v1/files/file-1?limit=2&after=a%20b", undefined, {}, method);
  expect(upstream.others.at(-1)).toMatchObject({ method, url: "/v1/files/file-1?limit=2&after=a%20b&api-version=1" });
});

test("a file comes back byte for byte, and no browser runs it", async () => {
  const { open } = await startProxy({}, (_, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end(BYTES),
  );
  const reply = await open("/v1/files/file-1/content");
  expect(reply.headers).toMatchObject({ "content-type": "text/html", "content-security-policy": "sandbox" });
  expect(await buffer(reply)).toEqual(BYTES);
});

test("a file that breaks off does not pass for whole", async () => {
  let cut = () => {};
  const { open } = await startProxy({}, (_, response) => {
    response.write(BYTES);
    cut = () => response.destroy();
  });
  const reply = await open("/v1/audio/speech", { input: "Six." });
  cut();
  await expect(buffer(reply)).rejects.toThrow("aborted");
});

test("it shares the queue and the body limit", async () => {
  const { send, open } = await startProxy({ concurrency: 1, queue: 0, maxBody: 0.001 }, (_, response) =>
    response.write("{"),
  );
  const held = await open("/v1/embeddings", {});
  expect((await send("/v1/embeddings", {})).status).toBe(429);
  expect((await send("/v1/embeddings", { input: "x".repeat(2000) })).status).toBe(413);
  held.destroy();
});

describe("nothing reaches the upstream", () => {
  test.each([
    ["/v1/../props", 400],
    ["/v1/files/../../props", 400],
    ["/v1/%2e%2e/props", 400],
    ["/v1/files/..%2f..%2fprops", 400],
    ["/v1/files\\..\\props", 400],
    ["/v1//embeddings", 400],
    ["/v1/chat/completions;a", 400],
    ["/props", 404],
    ["/v1/organization/admin_api_keys", 403],
    ["/v1/realtime/client_secrets", 403],
    ["/v1/unload_lora_adapter", 403],
  ])("from the path %s", async (path, status) => {
    const { url, others } = await startProxy();
    // A URL would be tidied before it was sent.
    const [reply] = await once(request(url, { path, method: "POST", agent: false }).end("{}"), "response");
    expect([reply.resume().statusCode, others]).toEqual([status, []]);
  });

  test.each([
    ["model", "/v1/embeddings", { model: "../weights" }],
    ["api_base", "/v1/embeddings", { api_base: "elsewhere" }],
    ["api_base", "/v1/embeddings?api_base=elsewhere", {}],
    ["messages", "/v1/embeddings", { messages: [{ content: [{ image_url: { url: "https://images.example/a" } }] }] }],
    ["model", "/v1/completions", { model: "cons@8/up" }],
    ["strategy", "/v1/completions", { strategy: "cons@8" }],
    ["prompt", "/v1/completions", { prompt: ["a", "b", "c"], n: 2 }],
    ["n", "/v1/Chat/Completions", { n: 5 }],
    ["body", "/v1/embeddings", "input=Six"],
  ])("with a bad %s at %s", async (param, path, body) => {
    const { send, others } = await startProxy({ maxN: 4 });
    expect([(await send(path, body)).json.error.param, others]).toEqual([param, []]);
  });

  test.each([{ model: "../weights" }, { url: "https://sounds.example/a.wav" }])(
    "from a form with %j",
    async (fields) => {
      const { send, others } = await startProxy();
      const { json } = await send("/v1/audio/transcriptions", ...(await form(fields)));
      expect([json.error.param, others]).toEqual([Object.keys(fields)[0], []]);
    },
  );
});

test("a completion is held to the caps, over all its prompts", async () => {
  const { send, others } = await startProxy({ options: { maxTokens: 50, maxTotalTokens: 120 } });
  for (const fields of [{ prompt: [1, 2, 3] }, { prompt: ["a", "b"], n: 2 }, { max_tokens: 9 }, { max_tokens: 0 }])
    await send("/v1/completions", fields);
  expect(others.map(({ bytes }) => JSON.parse(bytes).max_tokens)).toEqual([50, 30, 9, 50]);
  expect((await send("/v1/completions", { max_tokens: 51 })).json.error.param).toBe("max_tokens");
});

test.each([
  [{}, [200, 200, 200, 200]],
  [{ maxTokens: 50 }, [200, 200, 403, 403]],
  [{ maxCost: 1, prices: { prompt: 1, generated: 1 } }, [200, 403, 403, 403]],
])("under the caps %j, a route whose work they cannot bound is closed", async (options, statuses) => {
  const { send } = await startProxy({ options });
  const batch = { input_file_id: "file-1", endpoint: "/v1/chat/completions" };
  const replies = [
    await send("/v1/embeddings", {}),
    await send("/v1/images/generations", {}),
    await send("/v1/batches", batch),
    await send("/v1/threads/runs", {}),
  ];
  expect(replies.map(({ status }) => status)).toEqual(statuses);
});

test("with no open upstream, only a served model's own routes pass, under its own name", async () => {
  const { named, others } = await startUpstream(() => {}, ["up"], replying);
  const { send } = await startServing({ models: [{ ...named, name: "short", model: "owner/long" }] });
  const replies = [
    await send("/v1/messages/count_tokens", { model: "cons@8/short" }),
    await send("/v1/embeddings", { model: "other" }),
    await send("/v1/files"),
    await send("/v1/fine_tuning/jobs", { model: "short" }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 404, 404, 404]);
  expect(others.map(({ bytes }) => JSON.parse(bytes))).toEqual([{ model: "owner/long" }]);
});
