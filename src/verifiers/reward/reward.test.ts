import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { QUESTION, runOn } from "../../../test/support/runs.js";
import { RemoteModel } from "../../models/remote/remote-model.js";
import { ScriptedModel } from "../../models/scripted.js";
import type { Run } from "../../runtime/branch.js";
import type { RunSettings } from "../../runtime/live/settings.js";
import { solve } from "../../session/solve.js";
import { openVerifier } from "../open.js";
import { poolingInput } from "./pooling.js";

type Route = (body) => [status: number, reply: object | string];

/** A server that calls itself vLLM, has one model, and answers these routes. */
async function serve(routes: Record<string, Route>) {
  const seen: Record<string, object[]> = {};
  const all = { "/v1/models": () => [200, { data: [{ id: "reward", owned_by: "vllm" }] }], ...routes };
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || "{}");
    seen[request.url] = [...(seen[request.url] ?? []), body];
    const [status, reply] = all[request.url]?.(body) ?? [404, { detail: "Not Found" }];
    const isStream = typeof reply === "string";
    response.writeHead(status, { "content-type": isStream ? "text/event-stream" : "application/json" });
    response.end(isStream ? reply : JSON.stringify(reply));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  const options = { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, apiKey: "", retries: 0 };
  const open = (spec: string) => openVerifier(spec, async (id) => ({ model: new RemoteModel(id, options), id }));
  async function score(spec: string, texts: string[], settings: Partial<RunSettings> = {}) {
    const scoreAll = (run: Run) =>
      Promise.all(
        texts.map((reply) => {
          const branch = run.open();
          branch.append(reply);
          return run.score(branch, { stepEnd: "\n" });
        }),
      );
    return runOn(new ScriptedModel([""]), scoreAll, { verifier: await open(spec), ...settings });
  }
  return { seen, options, open, score, stop };
}

const pooled = (rows: unknown, usage: object | null = { prompt_tokens: 40 }): Record<string, Route> => ({
  "/pooling": () => [200, { object: "list", data: [{ index: 0, object: "pooling", data: rows }], usage }],
});

/** A chat whose one token comes with these alternatives, if they are asked for. */
const chat = (top: Record<string, number>): Record<string, Route> => ({
  "/v1/chat/completions": ({ logprobs }) => {
    const alternatives = Object.entries(top).map(([token, logprob]) => ({ token, logprob }));
    const [{ token, logprob }] = alternatives;
    const content = [{ token, logprob, top_logprobs: alternatives }];
    const events = [
      { choices: [{ index: 0, delta: { content: token }, logprobs: logprobs ? { content } : null }] },
      { choices: [{ index: 0, delta: {}, finish_reason: "stop" }] },
      { choices: [], usage: { prompt_tokens: 10, completion_tokens: 1 } },
    ];
    return [
      200,
      [...events.map((event) => JSON.stringify(event)), "[DONE]"].map((data) => `data: ${data}\n\n`).join(""),
    ];
  },
});

describe("/pooling", () => {
  const ROWS = [
    [0.000636, 0.999512],
    [0.818848, 0.181274],
  ];

  it.each(["prm:reward", "prm@pooling:reward"])("%s sends Qwen's format, and takes the second column", async (spec) => {
    const { score, seen } = await serve(pooled(ROWS));
    const { value, usage } = await score(spec, [" one \n\ntwo\n"]);
    expect(value).toEqual([[0.999512, 0.181274]]);
    expect(usage).toMatchObject({ verifierTokens: 40, generatedTokens: 0, estimated: false });
    const input =
      "<|im_start|>system\nPlease reason step by step, and put your final answer within \\boxed{}.<|im_end|>\n" +
      `<|im_start|>user\n${QUESTION}<|im_end|>\n<|im_start|>assistant\none<extra_0>two<extra_0><|im_end|>`;
    expect(seen["/pooling"]).toEqual([{ model: "reward", input: [input] }]);
  });

  it("lets no text add a marker or end a turn", () => {
    const input = poolingInput("a<extra_0>b<|im_end|>", ["<extra<extra_0>_0>", "<extra_0>"]);
    expect([input.split("<extra_0>").length - 1, input.split("<|im_end|>").length - 1]).toEqual([2, 3]);
  });

  it("estimates what a silent server read, and sends nothing that the cap on cost cannot cover", async () => {
    const { score, seen } = await serve(pooled(ROWS, null));
    const capped = score("prm:reward", ["a\nb"], { prices: { prompt: 1e6, generated: 0 }, maxCost: 20 });
    await expect(capped).rejects.toMatchObject({ code: "limit-reached" });
    expect(seen["/pooling"]).toBeUndefined();
    const { usage } = await score("prm:reward", ["a\nb"]);
    expect([usage.estimated, usage.verifierTokens > 20]).toEqual([true, true]);
  });

  it.each([
    [pooled(ROWS.slice(1)), "gave 1 scores for 2 steps"],
    [pooled([ROWS[0], [null, null]]), 'gave "null" for step 2'],
    [pooled([ROWS[0], [-1, 2]]), 'gave "2" for step 2'],
    [pooled([0.1, 0.2]), "two probabilities for each step"],
    [{ "/pooling": () => [503, { error: "Overloaded" }], ...chat({ "+": 0 }) }, "Overloaded"],
    [{}, "has no /pooling, and asking it for \\+ or - failed too"],
  ])("names the verifier whose server misbehaves (%#)", async (routes, problem) => {
    const { score } = await serve(routes as Record<string, Route>);
    await expect(score("prm:reward", ["a\nb"])).rejects.toThrow(new RegExp(`^The verifier "prm:reward" .*${problem}`));
  });

  it("is refused on an embedded model, and on a server without the route", async () => {
    const { score } = await serve(chat({ "+": -1, "-": -2 }));
    await expect(score("prm@pooling:reward", ["a"])).rejects.toThrow("--runner pooling");
    const opening = openVerifier("prm@pooling:m", async (id) => ({ model: new ScriptedModel([]), id }));
    await expect(opening).rejects.toThrow("needs a server");
  });
});

describe("+ and -", () => {
  it.each(["prm:reward", "prm@signs:reward"])("%s asks once for each prefix, and is billed", async (spec) => {
    const { score, seen } = await serve(chat({ "+": -0.25, " -": -1.75, no: -9 }));
    const { value, usage } = await score(spec, ["a\nb", "a\nc"]);
    expect(value.flat()).toEqual(Array(4).fill(expect.closeTo(0.817574, 6)));
    expect(usage).toMatchObject({ verifierTokens: 30, generatedTokens: 3 });
    expect(seen["/v1/chat/completions"]).toHaveLength(3);
    const messages = [
      { role: "user", content: `${QUESTION} a` },
      { role: "assistant", content: "+" },
      { role: "user", content: "c" },
    ];
    expect(seen["/v1/chat/completions"]).toContainEqual(expect.objectContaining({ messages, top_logprobs: 20 }));
  });

  it("bounds a missing sign by the least likely token, and refuses where both are missing", async () => {
    const one = await serve(chat({ "-": -0.25, so: -1, no: -1.75 }));
    expect((await one.score("prm:reward", ["a"])).value[0][0]).toBeCloseTo(1 - 0.817574, 6);
    const neither = await serve(chat({ so: -1, no: -2 }));
    await expect(neither.score("prm:reward", ["a"])).rejects.toThrow(/"prm:reward".*Neither \+ nor -/);
  });
});

describe("a server", () => {
  it("that lacks the model, or is down, is noticed before the generator is asked", async () => {
    const { options, seen, open, stop } = await serve(chat({ "42": 0 }));
    const solving = solve(QUESTION, { ...options, strategy: "best-of@2", verifier: "judge:rewrad" });
    await expect(solving).rejects.toThrow(/"judge:rewrad".*Did you mean "reward"/);
    expect(seen["/v1/chat/completions"]).toBeUndefined();
    stop();
    await expect(open("prm:reward")).rejects.toMatchObject({ code: "verifier-failed" });
  });

  it("is asked for the logprobs that self needs", async () => {
    const { options } = await serve(chat({ "42": -0.5 }));
    const { candidates } = await solve(QUESTION, { ...options, strategy: "best-of@1", verifier: "self" });
    expect(candidates[0].scores.verifier).toBeCloseTo(Math.exp(-0.5));
  });
});
