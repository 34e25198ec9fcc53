import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { loopback, type Script } from "../../../test/support/loopback.js";
import type { Run, Segment } from "../../runtime/branch.js";
import type { Prompt } from "../../runtime/prompt.js";
import type { SolveOptions } from "../../session/options/table.js";
import { solve } from "../../session/solve.js";
import { checkChanges, DIALECT_SETTINGS } from "./dialect.js";
import { DIALECTS } from "./dialects.js";
import { DIALECT_NAMES, type DialectName } from "./options.js";
import { RemoteModel } from "./remote-model.js";

const QUESTION = "What is 6 times 7?";
const messages = [{ role: "user", content: QUESTION }] as const;
const CONTINUING: DialectName[] = ["vllm", "sglang", "llama.cpp", "ollama", "deepseek"];
const WITH_LOGPROBS = DIALECT_NAMES.filter((name) => !["lm-studio", "anthropic", "gemini", "groq"].includes(name));

async function ask(script: Script, options: SolveOptions) {
  const server = await loopback(script);
  const result = await solve(QUESTION, { ...server.options, answerType: "number", seed: 1, ...options });
  return { server, result };
}

async function drive<Value>(script: Script, work: (run: Run) => Promise<Value>, options: SolveOptions = {}) {
  let value: Value | undefined;
  const strategy = async (run: Run) => {
    value = await work(run);
    return { answer: null, text: "" };
  };
  return { ...(await ask(script, { ...options, strategy })), value: value as Value };
}

const once = (script: Script, prompt: Partial<Prompt>) =>
  drive(script, (run): Promise<Segment> => run.open({ messages, ...prompt }).extend());

describe.each(DIALECT_NAMES)("%s", (dialect) => {
  it("is valid data, and is recognised", async () => {
    expect(checkChanges(DIALECTS[dialect])).toEqual(DIALECTS[dialect]);
    const { options } = await loopback({ dialect });
    expect((await new RemoteModel(undefined, options).profile.get()).kind.name).toBe(dialect);
  });

  it("votes, with a seed for each sample and the server's own counts", async () => {
    const reply = ({ index }) => `It is ${"so ".repeat(index)}\nThe answer is ${index === 2 ? 41 : 42}.`;
    const { server, result } = await ask({ dialect, reply }, { strategy: "cons@4" });
    expect(result).toMatchObject({ answer: "42", confidence: 0.75, warnings: [] });
    expect(result.usage).toMatchObject({ ...server.billed, calls: 4, estimated: false });
    expect(result.usage.cachedTokens).toBe(dialect === "ollama" ? 0 : DIALECTS[dialect].mostChoices > 1 ? 2 : 8);
    const seeds = new Set(server.asked.map(({ seed }) => seed));
    expect(seeds.size).toBe(DIALECTS[dialect].sampling.includes("seed") ? 4 : 1);
    for (const seed of seeds) expect(seed ?? 0).toBeLessThan(2 ** 31);
  });

  it("keeps a thought apart from the reply, and charges it", async () => {
    const reply = "<think>Is it 41? No.</think>The answer is 42.";
    const { server, result } = await ask({ dialect, reply, thinks: true }, { strategy: "single" });
    expect(result).toMatchObject({ answer: "42", thinking: "Is it 41? No.", text: "The answer is 42." });
    expect(result.usage).toMatchObject({ ...server.billed, estimated: false });
  });

  it("tells a strategy's stop string from the end of text, and a step keeps its end", async () => {
    const { value } = await drive({ dialect, reply: "One two.\n\nThree; four." }, (run) =>
      Promise.all([{ stop: [";"] }, { stop: ["absent"] }, { stepEnd: "\n\n" }].map((ends) => run.open().extend(ends))),
    );
    expect(value).toMatchObject([
      { finish: "stop", stopString: ";", text: "One two.\n\nThree" },
      { finish: "end", text: "One two.\n\nThree; four." },
      { finish: "step", text: "One two.\n\n" },
    ]);
  });

  it("does not take a leading blank line for a step", async () => {
    const { value } = await drive({ dialect, reply: "\n\nOne.\n\nTwo." }, (run) =>
      run.open().extend({ stepEnd: "\n\n" }),
    );
    expect(value).toMatchObject({ finish: "step", text: expect.stringMatching(/^\s*One\.\n\n$/) });
  });

  it("ends at the caller's stop strings, however many there are", async () => {
    const stop = ["a1", "a2", "a3", "a4", "a5", " three"];
    expect((await once({ dialect, reply: "one two three" }, { stop })).value).toMatchObject({
      finish: "end",
      text: "one two",
    });
  });

  it("passes tools and their history on, and reads a call", async () => {
    const toolCall = { name: "times", arguments: '{"a":6,"b":7}' };
    const history = [
      { role: "system", content: "Be brief." },
      ...messages,
      { role: "assistant", content: "", toolCalls: [{ id: "earlier", ...toolCall }] },
      { role: "tool", content: "busy", toolCallId: "earlier" },
    ] as const;
    const tools = [{ name: "times", parameters: { type: "object", title: "Factors" } }];
    const { server, value } = await once(
      { dialect, toolCall, reply: "I will work it out." },
      { messages: history, tools },
    );
    expect(value).toMatchObject({ finish: "end", toolCalls: [{ id: "call_a", ...toolCall }] });
    for (const part of ["Be brief.", "Factors", "earlier", "busy"]) {
      expect(JSON.stringify(server.asked[0]?.body)).toContain(part);
    }
  });

  it("passes a schema, an image and extra fields on, but none that would break the bill", async () => {
    const attachments = [{ type: "image_url", image_url: { url: "data:image/png;base64,UElD" } }];
    const { server } = await once(
      { dialect },
      {
        messages: [{ ...messages[0], attachments }],
        responseFormat: { schema: { title: "Product" } },
        extraBody: { user: "ann", n: 5, max_tokens: 1e6, stream: false },
      },
    );
    const body = server.asked.at(-1)?.body;
    expect(body).toMatchObject({ user: "ann", stream: true });
    for (const part of ["UElD", "Product"]) expect(JSON.stringify(body)).toContain(part);
    expect(JSON.stringify(body)).not.toContain("1000000");
  });

  it("runs deepconf, or refuses it before a token is spent", async () => {
    const server = await loopback({ dialect });
    const options = { ...server.options, strategy: "deepconf@2:k=3", dialect: { extends: dialect, thinks: false } };
    if (WITH_LOGPROBS.includes(dialect)) {
      const { candidates } = await solve(QUESTION, options);
      expect(candidates[0]?.scores).toEqual({
        answerLogprob: -1,
        meanLogprob: -1,
        topConfidence: 2,
        traceConfidence: 2,
      });
    } else {
      await expect(solve(QUESTION, options)).rejects.toThrow(/no logprobs.*cons/);
      expect(server.asked).toEqual([]);
    }
  });

  it.each(["think@4", "self-certainty@4"])("refuses %s, and names the lens model", async (strategy) => {
    await expect(ask({ dialect }, { strategy })).rejects.toThrow(/--lens-model/);
  });

  it("forces an answer within a budget, or refuses before a token is spent", async () => {
    const server = await loopback({ dialect, reply: ({ written }) => (written ? " 42.\nMore" : "on ".repeat(50)) });
    const solving = solve(QUESTION, { ...server.options, strategy: "budget@5", answerType: "number" });
    if (CONTINUING.includes(dialect)) {
      expect(await solving).toMatchObject({ answer: "42", usage: { ...server.billed, calls: 2, estimated: false } });
      expect(server.asked[1]?.written).toMatch(/^on on on on on\n\S/);
      expect(server.asked[1]?.body.prompt === undefined).toBe(dialect === "deepseek");
    } else {
      await expect(solving).rejects.toThrow(/cannot continue a reply.*"prefill".*cons/);
      expect(server.asked).toEqual([]);
    }
  });
});

describe.each(["vllm", "sglang", "llama.cpp", "ollama"] as const)("a thinking model on %s", (dialect) => {
  it("has its thought cut and closed in the raw prompt", async () => {
    const reply = ({ written }) => (written ? " 42.\n" : `<think>\n${"hm ".repeat(50)}`);
    const { server, result } = await ask({ dialect, reply, thinks: true }, { strategy: "budget@4" });
    expect(result).toMatchObject({ answer: "42", thinking: "hm hm" });
    expect(server.asked[1]?.written).toMatch(/^<think>\nhm hm\n<\/think>\n\n\S/);
  });

  it("does not think when it is told not to", async () => {
    const { server } = await ask({ dialect, thinks: true, reply: " 42" }, { strategy: "direct" });
    expect(server.asked[0]?.written).toMatch(/^<think>\s*<\/think>\n\n[^<]*$/);
  });
});

describe("servers that differ from their dialect", () => {
  it("prefills where this version will not apply its template", async () => {
    const reply = ({ written }) => (written ? " 42.\n" : "on ".repeat(50));
    const { server, result } = await ask({ dialect: "sglang", lacks: ["/tokenize"], reply }, { strategy: "budget@5" });
    expect(result.answer).toBe("42");
    expect(server.asked[1]).toMatchObject({ path: "/v1/chat/completions", body: { continue_final_message: true } });
  });

  it("charges hidden reasoning, and leaves out a refused setting with a warning", async () => {
    const server = await loopback({ dialect: "openai", models: ["o9"], hiddenTokens: 100 });
    const result = await solve(QUESTION, { ...server.options, strategy: "cons@2", topK: 5 });
    expect(result.usage).toMatchObject({ generatedTokens: 210, promptTokens: server.billed.promptTokens, calls: 2 });
    expect(result.warnings.join()).toMatch(/top_k.*left out.*temperature.*left out/);
    await solve(QUESTION, { ...server.options, strategy: "single" });
    expect(server.asked).toHaveLength(4);
    await expect(solve(QUESTION, { ...server.options, strategy: "deepconf" })).rejects.toThrow(/no logprobs/);
  });

  it("renames the limit on length rather than drop it", async () => {
    const { server } = await ask({ dialect: "openai" }, { strategy: "single", dialect: "generic", maxTokens: 50 });
    expect(server.asked.map(({ body }) => [body.max_tokens, body.max_completion_tokens])).toEqual([
      [50, undefined],
      [undefined, 50],
    ]);
  });

  it("holds the limit on a server that ignores it", async () => {
    const script: Script = { reply: "on ".repeat(500), ignores: ["length"] };
    const { result } = await ask(script, { strategy: "single", maxTokens: 5, answerType: "free" });
    expect(result).toMatchObject({ text: "on on on on on", candidates: [{ status: "cut-off" }] });
  });

  it("labels the bill as an estimate where the server gives no counts", async () => {
    const { result } = await ask({ ignores: ["usage"] }, { strategy: "single" });
    expect(result.usage).toMatchObject({ generatedTokens: 4, estimated: true });
    expect(result.usage.promptTokens).toBeGreaterThan(4);
  });

  it("reads a server that does not stream", async () => {
    const { server, result } = await ask({ ignores: ["stream"] }, { strategy: "cons@2" });
    expect(result).toMatchObject({ answer: "42", usage: { ...server.billed, estimated: false } });
  });

  it("never scores without the logprobs that it asked for, and then refuses at once", async () => {
    const server = await loopback({ ignores: ["logprobs"], reply: "on ".repeat(20) });
    const deepconf = () => solve(QUESTION, { ...server.options, strategy: "deepconf@1" });
    await expect(deepconf()).rejects.toMatchObject({ code: "unsupported", message: /sent no logprobs/ });
    await expect(deepconf()).rejects.toThrow(/does not offer/);
    expect(server.asked).toHaveLength(1);
  });

  it("gives a token that came without logprobs the mean of those before it", async () => {
    const { value } = await drive({ reply: "one two" }, (run) => run.open().extend({ signals: ["logprob"] }));
    expect(value.signals.map(({ logprob }) => logprob)).toEqual([-1, -1, -1]);
  });

  it("refuses more alternatives than the server gives", async () => {
    await expect(ask({ dialect: "vllm" }, { strategy: "deepconf:k=50" })).rejects.toThrow(/Use k=20/);
  });
});

describe("a dialect of the user's own", () => {
  it("adds to the one that is recognised", async () => {
    const dialect = { body: { options: { num_ctx: 9000 } }, headers: { "x-team": "red" } };
    const { server } = await ask({ dialect: "ollama" }, { strategy: "single", dialect });
    expect(server.asked[0]).toMatchObject({
      headers: { "x-team": "red" },
      body: { truncate: false, options: { num_ctx: 9000, top_k: 0 } },
    });
  });

  it("can turn on prefill", async () => {
    const script: Script = { dialect: "openrouter", reply: ({ written }) => (written ? " 42.\n" : "on ".repeat(9)) };
    const { result } = await ask(script, { strategy: "budget@3", dialect: { extends: "openrouter", prefill: {} } });
    expect(result.answer).toBe("42");
  });

  it.each([
    [{ prefil: {} }, /no setting "prefil".*prefill/],
    [{ topLogprobs: "20" }, /dialect.topLogprobs must be a whole number/],
    [{ headers: { "x-a": "b\r\nx-c: d" } }, /dialect.headers must be/],
    [{ prefill: { path: "http://127.0.0.1/" } }, /dialect.prefill must be/],
  ])("is checked: %j", async (dialect, message) => {
    await expect(ask({}, { dialect })).rejects.toThrow(message);
  });
});

describe("the context", () => {
  const long = "word ".repeat(600);

  it.each(["ollama", "llama.cpp", "vllm"] as const)("is never overrun in silence on %s", async (dialect) => {
    const server = await loopback({ dialect, contextTokens: 512 });
    const refused = { code: "prompt-too-long", message: expect.stringMatching(/context of 512 tokens.*Shorten/) };
    await expect(solve(long, { ...server.options, strategy: "cons@2" })).rejects.toMatchObject(refused);
    expect(server.billed.generatedTokens).toBe(0);
  });

  it.each(["0.9.6", "0.12.11-rc1"])("cannot be guarded on Ollama %s, which is refused", async (ollamaVersion) => {
    const server = await loopback({ dialect: "ollama", ollamaVersion });
    const refused = { code: "unsupported", message: expect.stringMatching(/silently cuts.*0\.13 or later/) };
    await expect(solve(QUESTION, server.options)).rejects.toMatchObject(refused);
    expect(server.asked).toEqual([]);
  });

  it.each(["0.13.0", "1.2.0", "0.0.0"])("can be guarded on Ollama %s", async (ollamaVersion) => {
    const { server } = await ask({ dialect: "ollama", ollamaVersion }, {});
    expect(server.asked[0]?.body.truncate).toBe(false);
  });

  it("lowers a limit on length that the server says does not fit", async () => {
    const server = await loopback({ dialect: "vllm", contextTokens: 512 });
    const { answer } = await solve("1 ".repeat(400), { ...server.options, strategy: "single", answerType: "number" });
    expect(answer).toBe("42");
    expect(server.asked.length).toBeGreaterThan(1);
  });
});

describe("choosing a model", () => {
  it("needs a name where the server has several", async () => {
    await expect(ask({ models: ["a", "b"] }, {})).rejects.toThrow(/2 models, such as "a", "b".*--model/);
    expect((await ask({ models: ["a", "b"] }, { model: "b" })).server.asked[0]?.body.model).toBe("b");
  });

  it("works on a server with no list, given a name", async () => {
    expect((await ask({ lacks: ["/v1/models"] }, { model: "a" })).result.answer).toBe("42");
    await expect(ask({ lacks: ["/v1/models"] }, {})).rejects.toMatchObject({ status: 404 });
  });

  it("asks the server about itself once", async () => {
    const server = await loopback({ dialect: "llama.cpp" });
    await Promise.all([1, 2, 3].map(() => solve(QUESTION, { ...server.options, strategy: "single" })));
    await solve(QUESTION, { ...server.options, strategy: "single" });
    expect(server.seen).toHaveLength(3 + 4);
  });
});

it("has every dialect and every setting in the docs", () => {
  const page = readFileSync(new URL("../../../docs/remote.md", import.meta.url), "utf8");
  expect([...DIALECT_NAMES, ...DIALECT_SETTINGS].filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
