import { expect, test } from "vitest";
import { evaluate } from "../src/evaluate.js";
import { scriptedModel } from "../src/testing.js";
import { saveFile } from "./support/data-files.js";
import { loopback } from "./support/loopback.js";
import { CLI, startNode } from "./support/processes.js";

const MOSCOW = "\xcc\xee\xf1\xea\xe2\xe0";
const windows1251 = (text) => Buffer.from(text.replaceAll("Москва", MOSCOW), "latin1");
const REFUSED = { status: 2, stderr: expect.stringMatching(/line 1: This is not UTF-8 text.*--encoding/) };

test("evaluate() takes the option encoding", async () => {
  const data = saveFile("cities.csv", windows1251("question,answer\nWhich city?,Москва\n"));
  const options = { models: [scriptedModel(() => "The answer is: Москва")], strategies: ["single"] };
  expect((await evaluate(data, { ...options, encoding: "windows-1251" })).rows).toMatchObject([{ accuracy: 1 }]);
  await expect(evaluate(data, options)).rejects.toThrow(/line 2: .*--encoding/);
  await expect(evaluate(data, { ...options, encoding: "cyrilic" })).rejects.toMatchObject({ code: "bad-option" });
});

test("replay reads a pool in the named encoding, and refuses it otherwise", async () => {
  const line = '{"answer":"Москва","samples":[{"answer":"\\u041c\\u043e\\u0441\\u043a\\u0432\\u0430","tokens":3}]}';
  const replay = [CLI, "replay", saveFile("pool.jsonl", windows1251(line)), "--strategy", "cons@1", "--json"];
  expect(await startNode(replay).ended).toMatchObject(REFUSED);
  const { stdout } = await startNode([...replay, "--encoding", "windows-1251"]).ended;
  expect(JSON.parse(stdout).rows[0].accuracy).toBe(1);
});

test("so does ask with a question on standard input", async () => {
  const { baseUrl, asked } = await loopback();
  const ask = [CLI, "ask", "--base-url", baseUrl, "--strategy", "single"];
  const given = { input: windows1251("Where is Москва?"), env: { OPENAI_API_KEY: "" } };
  expect(await startNode(ask, given).ended).toMatchObject(REFUSED);
  await startNode([...ask, "--encoding", "windows-1251"], given).ended;
  expect(asked[0].body.messages.at(-1).content).toContain("Where is Москва?");
});
