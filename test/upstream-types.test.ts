/** What we send to OpenAI and Anthropic is checked by the compiler against their own clients' types. */
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { execute } from "../src/session/execute.js";
import { planChat } from "../src/session/plan-chat.js";
import { openSession } from "../src/session/session.js";
import { loopback } from "./support/loopback.js";
import { SIGNATURE } from "./support/loopback-dialects.js";
import { startNode } from "./support/processes.js";

const PROTOCOLS = [
  ["openai", "openai", "OpenAI.ChatCompletionCreateParamsStreaming"],
  ["openai", "responses", "OpenAI.Responses.ResponseCreateParamsStreaming"],
  // Its client has dropped these two, which only older models take. A newer one's refusal is learnt.
  ["anthropic", "anthropic", "Anthropic.MessageCreateParamsStreaming & { temperature?: number; top_p?: number }"],
] as const;

const schema = { type: "object", properties: { a: { type: "integer", minimum: 0 } }, required: ["a"] };
const attachments = [
  { type: "image_url", image_url: { url: "data:image/png;base64,UElD" } },
  { type: "file", file: { filename: "a.pdf", file_data: "data:application/pdf;base64,UERG" } },
];
const thoughts = [
  { type: "reasoning", id: "rs_a", summary: [], encrypted_content: SIGNATURE },
  { type: "thinking", thinking: "Add.", signature: SIGNATURE },
];

function requestsFor(protocol: string) {
  // The chat route gets unknown fields as they are, and they are in no type.
  const extra = protocol === "openai" ? undefined : { extra_content: { thinkfold: { thoughts } } };
  const question = [
    { role: "system", content: "Be brief. ".repeat(500) },
    { role: "user", content: "Add these.", attachments },
  ];
  const loop = [
    ...question,
    { role: "assistant", content: "I will.", toolCalls: [{ id: "a", name: "add", arguments: '{"a":1}', extra }] },
    { role: "tool", content: "1", toolCallId: "a" },
  ];
  const tools = [{ name: "add", description: "Adds.", parameters: schema, strict: true }, { name: "stop" }];
  return [
    [question, { responseFormat: { schema }, stop: ["END"] }, { strategy: "cons@2", maxTokens: 2000, topP: 0.9 }],
    [question, { responseFormat: {} }, { thinking: false }],
    [
      loop,
      { tools, toolChoice: { name: "add" }, parallelToolCalls: false },
      { thinking: true, reasoningEffort: "max" },
    ],
    [loop, { tools, toolChoice: "required" }, {}],
  ];
}

test("every request fits the types of the openai and @anthropic-ai/sdk packages", async () => {
  const lines = ['import type Anthropic from "@anthropic-ai/sdk";', 'import type OpenAI from "openai";'];
  for (const [name, protocol, type] of PROTOCOLS) {
    const { options, asked } = await loopback({
      dialect: name,
      reply: '{"a":1}',
      toolCall: { name: "add", arguments: '{"a":1}' },
    });
    for (const [messages, reply, settings] of requestsFor(protocol)) {
      const dialect = { extends: name, protocol };
      await execute(planChat(messages, reply, openSession({ ...options, dialect, strategy: "single", ...settings })));
    }
    expect(asked.length).toBeGreaterThan(4);
    lines.push(...asked.map(({ body }) => `(${JSON.stringify(body)}) satisfies ${type};`));
  }
  // Beside this file, where the packages resolve.
  const folder = await mkdtemp(join(import.meta.dirname, ".requests-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "sent.ts"), lines.join("\n"));
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node".split(" ");
  const compiled = startNode(["node_modules/typescript/bin/tsc", ...flags, join(folder, "sent.ts")]);
  expect(await compiled.ended).toMatchObject({ status: 0, stdout: "" });
});
