import { buffer, text } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { loopback, type Script } from "../../../test/support/loopback.js";
import { PATIENTLY } from "../../../test/support/processes.js";
import { RemoteModel } from "./remote-model.js";

const KEY = "secret-0123456789";
const chat = { model: "any", messages: [{ role: "user", content: "Hi" }], max_tokens: 99, stream: true, odd: [1] };

async function open(script: Script, options = {}) {
  const server = await loopback(script);
  return { server, model: new RemoteModel("small", { ...server.options, apiKey: KEY, ...options }) };
}

describe("forward", () => {
  it("sends the body as it is, with our key, and asks nothing else", async () => {
    const { server, model } = await open({ reply: "Grüße 🙂" });
    const { status, headers, body } = await model.forward(chat);
    expect({ status, headers }).toEqual({ status: 200, headers: { "content-type": "text/event-stream" } });
    expect(await text(body)).toMatch(/Grüße.*🙂.*\[DONE\]\n\n$/s);
    expect(server.seen).toMatchObject([{ headers: { authorization: `Bearer ${KEY}` } }]);
    expect(server.seen[0]?.body).toEqual(chat);
  });

  it("gives a refusal its status and Retry-After, without the key", async () => {
    const headers = { "retry-after": "0", "set-cookie": "a=b" };
    const { server, model } = await open({ fault: () => ({ status: 429, headers, body: `{"error":"Not ${KEY}"}` }) });
    const answer = await model.forward(chat);
    expect(answer.status).toBe(429);
    expect(answer.headers).toEqual({ "content-type": "application/json", "retry-after": "0" });
    expect(await text(answer.body)).toBe('{"error":"Not [hidden]"}');
    expect(server.asked).toHaveLength(1);
  });

  it.each([
    ["reset", 502],
    ["stall", 504],
  ] as const)("throws from the body at a %s", async (how, status) => {
    const { model } = await open({ fault: () => ({ after: 3, how }) }, how === "stall" ? { idleTimeout: 0.2 } : {});
    await expect(buffer((await model.forward(chat)).body)).rejects.toMatchObject({ status });
  });

  it.each(["aborts", "stops reading"])("frees its place when the caller %s", async (way) => {
    const fault: Script["fault"] = ({ index }) => (index === 0 ? { after: 2, how: "stall" } : undefined);
    const { server, model } = await open({ fault }, { maxRequests: 1 });
    const stop = new AbortController();
    const { body } = await model.forward(chat, stop.signal);
    if (way === "aborts") stop.abort();
    else for await (const _ of body) break;
    expect(await text((await model.withModel("other").forward(chat)).body)).toContain("[DONE]");
    await expect.poll(() => server.calls, PATIENTLY).toMatchObject({ open: 0, cancelled: 1 });
  });

  it("gives a slow reader all of a long reply", async () => {
    const { model } = await open({ reply: "word ".repeat(5000) });
    const { body } = await model.forward({ ...chat, max_tokens: 1e4 });
    let all = "";
    for await (const chunk of body) all += await new Promise((resolve) => setTimeout(resolve, 1, chunk));
    expect(all.match(/word/g)).toHaveLength(5000);
  });
});

it("posts JSON from the server's root, and lists its models", async () => {
  const { model } = await open({ dialect: "vllm", models: ["a", "b"] });
  expect(await model.postJson("/pooling", { input: "x" })).toEqual({ echo: { input: "x" } });
  await expect(model.postJson("/absent", {})).rejects.toMatchObject({ status: 404 });
  expect(await model.listModels()).toMatchObject([{ id: "a" }, { id: "b" }]);
});

it.each(["", "/", "/v1/", "/v1/chat/completions"])("finds the routes from a URL that ends in %j", async (path) => {
  const { baseUrl } = await loopback({ dialect: "ollama" });
  const model = new RemoteModel(undefined, { baseUrl: baseUrl.replace("/v1", path), apiKey: "" });
  expect((await model.connect({})).traits).toMatchObject({ name: "small", continues: true, contextTokens: 4096 });
});

it("recognises a server once for all its models, though one caller gives up", async () => {
  const { server, model } = await open({ dialect: "vllm", models: ["small", "large"] });
  const stop = new AbortController();
  const [left, stayed] = [model.connect({ signal: stop.signal }), model.withModel("large").connect({})];
  stop.abort(new Error("enough"));
  await expect(left).rejects.toThrow("enough");
  expect((await stayed).traits.name).toBe("large");
  expect((await model.connect({})).traits.name).toBe("small");
  expect(server.seen.filter(({ path }) => path === "/v1/models")).toHaveLength(1);
});
