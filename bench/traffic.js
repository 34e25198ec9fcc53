// Sends ordinary messages and extraction tasks through `serve --strategy auto`, and counts their calls:
//   node bench/traffic --out replies.jsonl [-- more flags for serve]
// The file holds every reply, for reading. The same command resumes it.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { Agent, fetch } from "undici";
import { startThinkfold } from "./support/servers.js";
import { EXTRACTIONS } from "./support/traffic/extractions.js";
import { MESSAGES } from "./support/traffic/messages.js";

const { values, positionals } = parseArgs({ options: { out: { type: "string" } }, allowPositionals: true });
if (values.out === undefined) {
  console.error("Usage: node bench/traffic --out FILE [-- FLAGS]");
  process.exit(2);
}

const server = await startThinkfold(["--strategy", "auto", ...positionals]);
// On a CPU a vote can outlast the usual wait for a reply's headers.
const dispatcher = new Agent({ headersTimeout: 0 });
const lines = existsSync(values.out) ? readFileSync(values.out, "utf8").split("\n").filter(Boolean) : [];
const stored = new Map(lines.map((line) => JSON.parse(line)).map((row) => [row.id, row]));

async function replyTo(id, { system, earlier = [], user, schema }) {
  if (stored.has(id)) return stored.get(id);
  const turns = [...earlier, user].map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
  const messages = system ? [{ role: "system", content: system }, ...turns] : turns;
  const response_format = schema && { type: "json_schema", json_schema: { name: "record", schema } };
  const body = JSON.stringify({ messages, response_format, seed: 1, thinkfold: { candidates: true } });
  const response = await fetch(`${server.origin}/v1/chat/completions`, { method: "POST", body, dispatcher });
  if (!response.ok) throw new Error(`${id}: ${await response.text()}`);
  const { choices, thinkfold } = await response.json();
  const row = { id, messages, content: choices[0].message.content, finish: choices[0].finish_reason, thinkfold };
  appendFileSync(values.out, `${JSON.stringify(row)}\n`);
  return row;
}

/** A line item's name may be capitalised or plural. Everything else must be equal, and in the text's order. */
function holds(value, right, name) {
  if (name === "name") return String(value).toLowerCase().replace(/s$/, "") === right;
  if (typeof right !== "object") return value === right;
  if (Array.isArray(right) && value?.length !== right.length) return false;
  return Object.entries(right).every(([key, part]) => holds(value?.[key], part, key));
}

const isRight = (answer, { right }) => answer != null && holds(JSON.parse(answer), right);

for (const [group, tasks] of Object.entries({ ...MESSAGES, ...EXTRACTIONS })) {
  const rows = [];
  for (const [index, task] of tasks.entries()) rows.push({ task, ...(await replyTo(`${group}-${index + 1}`, task)) });
  const count = (test) => `${rows.filter(test).length} of ${rows.length}`;
  console.log(`${group}\n  calls: ${rows.map(({ thinkfold }) => thinkfold.usage.calls).join(", ")}`);
  console.log(`  confidence: ${rows.map(({ thinkfold }) => thinkfold.confidence?.toFixed(2) ?? "-").join(", ")}`);
  console.log(`  cut off: ${count(({ finish }) => finish === "length")}`);
  if (!(group in EXTRACTIONS)) continue;
  console.log(
    `  right: ${rows.map(({ thinkfold, task }) => (isRight(thinkfold.answer, task) ? "yes" : "no")).join(", ")}`,
  );
  console.log(`  first sample right: ${count(({ thinkfold, task }) => isRight(thinkfold.candidates[0].answer, task))}`);
}
await server.stop();
