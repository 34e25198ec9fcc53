import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { poolLines, evaluated as run, sums } from "../../test/support/evaluations.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";

/** A chat server whose `reply` gives the text and the prompt's count. `billed` sums what it reported. */
async function gateway(reply) {
  const billed = { prompt: 0, generated: 0 };
  const server = createServer(async (request, response) => {
    if (request.url === "/v1/models") return response.end(JSON.stringify({ data: [{ id: "toy" }] }));
    if (request.url !== "/v1/chat/completions") return response.writeHead(404).end("{}");
    const { content, prompt = 30 } = reply((await json(request)).messages.at(-1).content);
    const usage = { prompt_tokens: prompt, completion_tokens: content === "" ? 0 : 6 };
    billed.prompt += prompt;
    billed.generated += usage.completion_tokens;
    const chunks = [{ choices: [{ index: 0, delta: { content }, finish_reason: "stop" }] }, { choices: [], usage }];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return {
    billed,
    options: { models: undefined, baseUrl: `http://127.0.0.1:${server.address().port}/v1`, apiKey: "" },
  };
}

const right = (question) => `The answer is: ${Number(/is (\d+) plus/.exec(question)[1]) + 100}`;
const strategies = ["cons@2", "greedy"];

test("an empty reply fails its question, is not stored, and is asked for again", async () => {
  let isDown = true;
  const { options } = await gateway((question) => ({
    content: isDown && question.includes("is 1 ") ? "" : right(question),
  }));
  const out = await temporaryFolder();
  const down = await run(sums(2), { ...options, strategies }, out);
  expect(down.rows).toMatchObject(strategies.map(() => ({ questions: 1, failed: 1, accuracy: 1 })));
  expect(poolLines(out).flatMap(({ samples }) => samples)).toHaveLength(2);
  isDown = false;
  const up = await run(sums(2), { ...options, strategies }, out);
  expect(up.rows).toMatchObject(strategies.map(() => ({ questions: 2, failed: 0, accuracy: 1 })));
});

test("empty replies that the first release stored are made again", async () => {
  const { options } = await gateway((question) => ({ content: right(question) }));
  const out = await temporaryFolder();
  await run(sums(1), { ...options, strategies }, out);
  const empty = { answer: null, text: "", tokens: 1 };
  const lines = poolLines(out).map(({ rules: _, ...line }) => ({
    ...line,
    samples: line.samples.map((sample) => ({ ...sample, ...empty })),
  }));
  writeFileSync(
    join(out, "pools", readdirSync(join(out, "pools"))[0]),
    lines.map((line) => `${JSON.stringify(line)}\n`).join(""),
  );
  const cache = join(out, "memory.jsonl");
  const { key, value } = JSON.parse(readFileSync(cache, "utf8").trim().split("\n").at(-1));
  const candidates = [{ ...empty, status: "finished" }];
  appendFileSync(cache, `${JSON.stringify({ key, value: { ...value, ...empty, candidates, rules: undefined } })}\n`);
  expect((await run(sums(1), { ...options, strategies }, out)).rows).toMatchObject([{ accuracy: 1 }, { accuracy: 1 }]);
});

test.each([
  [["cons@4"], undefined],
  [["cons@4"], 16],
  [["greedy", "cons@3:temperature=1", "auto"], 8],
])(
  "a cost cap holds behind a gateway that adds 1,500 tokens to each prompt (%j, %s at once)",
  async (strategies, concurrency) => {
    const { options, billed } = await gateway((question) => ({ content: right(question), prompt: 1530 }));
    const limits = { prices: { prompt: 100, generated: 100 }, maxCost: 4, maxTokens: 32, concurrency };
    const { rows } = await run(sums(30), { ...options, ...limits, strategies }, await temporaryFolder());
    const spent = ((billed.prompt + billed.generated) * 100) / 1e6;
    expect(spent).toBeLessThanOrEqual(4);
    expect(spent).toBeGreaterThan(3);
    expect(rows[0].questions + rows[0].failed).toBe(30);
    expect(rows[0].failed).toBeGreaterThan(0);
    expect(rows[0].accuracy ?? 1).toBe(1);
  },
);
