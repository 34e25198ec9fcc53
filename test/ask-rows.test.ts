import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { loopback } from "./support/loopback.js";
import { CLI, startNode } from "./support/processes.js";
import { temporaryFolder } from "./support/tiny-files.js";

test("ask --input --schema writes each field's confidence, resumes, and holds to its schema", async () => {
  const folder = await temporaryFolder();
  const [input, schema] = [join(folder, "in.csv"), join(folder, "schema.json")];
  await writeFile(input, "question\nWho wrote in?\n");
  await writeFile(schema, JSON.stringify({ type: "object", properties: { name: {}, age: {}, pet: {} } }));
  const { baseUrl, asked } = await loopback({ reply: ({ index }) => `{"name":"Ada","age":${index % 4 ? 36 : 1}}` });
  const ask = (out: string) => {
    const flags = ["--input", input, "--schema", schema, "--base-url", baseUrl, "--strategy", "cons@4"];
    return startNode([CLI, "ask", ...flags, "--out", join(folder, out)], { env: { OPENAI_API_KEY: "" } }).ended;
  };
  const written = async (out: string) => {
    expect((await ask(out)).status).toBe(0);
    return readFile(join(folder, out), "utf8");
  };
  const fields = {
    name: { value: "Ada", confidence: 1 },
    age: { value: 36, confidence: 0.75 },
    pet: { confidence: 1 },
  };

  const lines = await written("out.jsonl");
  expect(JSON.parse(lines)).toMatchObject({ answer: { name: "Ada", age: 36 }, confidence: 0.75, fields });
  expect([await written("out.jsonl"), asked.length]).toEqual([lines, 4]);
  expect(JSON.parse(parse(await written("out.csv"), { columns: true })[0].fields)).toEqual(fields);
  await writeFile(schema, '{"type":"object"}');
  expect(await ask("out.csv")).toMatchObject({ status: 2, stderr: expect.stringContaining("another --schema") });
});
