// How long GET /health takes while another request to the same `serve` checks a schema that takes exponential time.
// node bench/slow-schema [--samples 16] [--rounds 3]
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startThinkfold } from "./support/servers.js";
import { row, target } from "./support/targets.js";

const { values: flags } = parseArgs({
  options: { samples: { type: "string", default: "16" }, rounds: { type: "string", default: "3" } },
});

const MAX_MS = 250;
const doubling = Array.from({ length: 30 }, (_, level) => {
  const next = { $ref: `#/$defs/${level + 1}` };
  return [level, { allOf: [next, next] }];
});
const $defs = { ...Object.fromEntries(doubling), 30: {} };
const CASES = [
  // The control also bears what a server loads on its first request.
  ["control", { type: "string" }, "Ada"],
  ["pattern", { pattern: "^([A-Za-z]+ ?)+$" }, "Wolfeschlegelsteinhausenbergerdorff Senior the 3"],
  ["format", { format: "url" }, `http://${"a".repeat(60)}!`],
  ["$ref", { $ref: "#/$defs/0" }, "Ada"],
];

let drawn = 0;
/** It writes the user's message as the name, in a record that differs from sample to sample. */
const upstream = createServer(async (request, response) => {
  if (request.url === "/v1/models") return void response.end(JSON.stringify({ data: [{ id: "echo" }] }));
  if (request.url !== "/v1/chat/completions") return void response.writeHead(404).end();
  const content = JSON.stringify({ name: (await json(request)).messages[0].content, sample: drawn++ });
  const chunk = { choices: [{ index: 0, delta: { content }, finish_reason: "stop" }] };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
});
await once(upstream.listen(0, "127.0.0.1"), "listening");
const { origin, stop } = await startThinkfold(["--base-url", `http://127.0.0.1:${upstream.address().port}/v1`]);

async function measure(name, content) {
  const schema = { type: "object", properties: { name }, $defs };
  const body = JSON.stringify({
    model: `cons@${flags.samples}/echo`,
    messages: [{ role: "user", content }],
    response_format: { type: "json_schema", json_schema: { name: "record", schema } },
  });
  let answer;
  const headers = { "content-type": "application/json" };
  const asked = fetch(`${origin}/v1/chat/completions`, { method: "POST", headers, body }).then(async (response) => {
    answer = await response.text();
  });
  const waits = [];
  for (; answer === undefined; await sleep(10)) {
    const started = performance.now();
    await (await fetch(`${origin}/health`)).text();
    waits.push(performance.now() - started);
  }
  await asked;
  if (answer.includes("cannot be checked") !== (name.type === undefined)) throw new Error(`It answered: ${answer}`);
  return waits;
}

row("Samples a request", flags.samples);
for (const [label, schema, value] of CASES) {
  const waits = [];
  for (let round = 0; round < Number(flags.rounds); round++) waits.push(...(await measure(schema, value)));
  const longest = Math.max(...waits);
  target(
    `${label}: the longest of ${waits.length} waits`,
    `${longest.toFixed(0)} ms`,
    `${MAX_MS} ms`,
    longest <= MAX_MS,
  );
}
await stop();
upstream.close().closeAllConnections();
