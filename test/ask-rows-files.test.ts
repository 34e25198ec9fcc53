import {
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "./support/data-files.js";
import { loopback } from "./support/loopback.js";
import { CLI, HAS_PROCESS_GROUPS, PATIENTLY, ROOT, startNode } from "./support/processes.js";

const QUESTIONS = "id,question\n1,What is 1 + 1?\n2,What is 2 + 2?\n";
const never = () => new Promise(() => {});

async function workspace(script = {}) {
  const folder = scratchFolder();
  const server = await loopback(script);
  const path = (name) => join(folder, name);
  const start = (input, out, ...flags) => {
    const strategy = flags.includes("--strategy") ? [] : ["--strategy", "single"];
    const files = ["--input", path(input), "--out", path(out)];
    return startNode([CLI, "ask", ...files, "--base-url", server.baseUrl, ...strategy, ...flags], {
      env: { OPENAI_API_KEY: "" },
    });
  };
  const read = (name) => readFileSync(path(name), "utf8");
  const ask = (...args) => start(...args).ended;
  const answered = async (input, out, ...flags) => {
    expect(await ask(input, out, ...flags)).toMatchObject({ status: 0 });
    return read(out);
  };
  const write = (name, content) => writeFileSync(path(name), content);
  write("in.csv", QUESTIONS);
  return { ...server, folder, path, start, ask, answered, read, write };
}

const refused = (message) => ({ status: 2, stderr: expect.stringMatching(message) });

describe("an output is replaced whole, and only if nothing in it is lost", () => {
  test("an edited output is kept until --overwrite, which asks nothing again", async () => {
    const { ask, answered, read, write, asked } = await workspace();
    const first = await answered("in.csv", "out.csv");
    write("out.csv", first.replace("42", "2"));
    expect(await ask("in.csv", "out.csv")).toMatchObject(refused(/has been changed.*--overwrite/));
    expect(read("out.csv")).toBe(first.replace("42", "2"));
    expect([await answered("in.csv", "out.csv", "--overwrite"), asked.length]).toEqual([first, 2]);
  });

  test.each([
    ["other questions under the same ids", "id,question\n1,What is 5 + 5?\n2,What is 6 + 6?\n"],
    ["a row fewer", "id,question\n1,What is 1 + 1?\n"],
  ])("an input with %s is refused", async (_, input) => {
    const { ask, answered, read, write, asked } = await workspace();
    const first = await answered("in.csv", "out.csv");
    write("in.csv", input);
    expect(await ask("in.csv", "out.csv")).toMatchObject(refused(/This input lacks/));
    expect([read("out.csv"), asked.length]).toEqual([first, 2]);
  });

  test("a file beside a leftover progress file is kept, and removing it starts over", async () => {
    const { ask, answered, read, write, path, asked } = await workspace();
    await answered("in.csv", "out.csv");
    write("out.csv", "my,own\nwork,here\n");
    expect(await ask("in.csv", "out.csv")).toMatchObject({ status: 2 });
    write("out.csv.progress", "");
    expect(await ask("in.csv", "out.csv")).toMatchObject({ status: 2 });
    expect(read("out.csv")).toBe("my,own\nwork,here\n");
    rmSync(path("out.csv"));
    await answered("in.csv", "out.csv");
    rmSync(path("out.csv"));
    await answered("in.csv", "out.csv", "--seed", "1");
    expect(asked).toHaveLength(6);
  });

  test("the input is never the output, even with --overwrite", async () => {
    const { ask, answered, read, asked } = await workspace();
    expect(await ask("in.csv", "in.csv", "--overwrite")).toMatchObject(refused(/the input itself/));
    const first = await answered("in.csv", "out.csv");
    expect(await ask("out.csv", "out.csv")).toMatchObject(refused(/the input itself/));
    expect([read("in.csv"), read("out.csv"), asked.length]).toEqual([QUESTIONS, first, 2]);
  });

  test("a change made during the run is kept, and so are the run's answers", async () => {
    const reply = ({ index }) => {
      if (index === 2) write("out.csv", "edited");
      return "The answer is 42.";
    };
    const { ask, answered, read, write, asked, folder } = await workspace({ reply });
    await answered("in.csv", "out.csv");
    write("in.csv", `${QUESTIONS}3,What is 3 + 3?\n`);
    expect(await ask("in.csv", "out.csv")).toMatchObject(refused(/changed during the run/));
    expect(read("out.csv")).toBe("edited");
    expect([parse(await answered("in.csv", "out.csv", "--overwrite")).length, asked.length]).toEqual([4, 3]);
    expect(readdirSync(folder).sort()).toEqual(["in.csv", "out.csv", "out.csv.progress"]);
  });

  test.runIf(HAS_PROCESS_GROUPS)("Ctrl-C after a row was added leaves the finished output", async () => {
    const { start, answered, read, write, asked } = await workspace({
      pace: ({ index }) => (index === 2 ? never() : undefined),
    });
    const first = await answered("in.csv", "out.csv");
    write("in.csv", QUESTIONS.replace("\n", "\n0,What is 0 + 0?\n"));
    const run = start("in.csv", "out.csv");
    await expect.poll(() => asked.length, PATIENTLY).toBe(3);
    process.kill(run.pid, "SIGINT");
    expect([(await run.ended).status, read("out.csv")]).toEqual([130, first]);
    expect([parse(await answered("in.csv", "out.csv")).length, asked.length]).toEqual([4, 4]);
  });

  test.runIf(HAS_PROCESS_GROUPS)("a private output stays private, and a link stays a link", async () => {
    const { answered, read, write, path } = await workspace();
    await answered("in.csv", "out.csv");
    renameSync(path("out.csv"), path("real.csv"));
    symlinkSync(path("real.csv"), path("out.csv"));
    chmodSync(path("real.csv"), 0o600);
    write("in.csv", `${QUESTIONS}3,What is 3 + 3?\n`);
    await answered("in.csv", "out.csv");
    expect([parse(read("real.csv")).length, lstatSync(path("out.csv")).isSymbolicLink()]).toEqual([4, true]);
    expect(statSync(path("real.csv")).mode & 0o777).toBe(0o600);
  });
});

describe("the user's own values", () => {
  test("JSON Lines keep their keys, types and digits, and no pass writes a key twice", async () => {
    const { answered, write } = await workspace();
    const own = [
      '{"question":"What is 1 + 1?","n":7,"ok":false,"tag":null,"meta":{"id": 12345678901234567890},"2024":1.50',
      '{"N":9007199254740993,"question":"What is 2 + 2?","path":"C:\\u005cnew\\text","text":""',
    ];
    write("0.jsonl", own.map((row) => `${row}}\n`).join(""));
    let lines = [];
    for (const pass of [1, 2, 3])
      lines = (await answered(`${pass - 1}.jsonl`, `${pass}.jsonl`, "--question-column", "question"))
        .trim()
        .split("\n");
    expect(lines.map((line, index) => line.slice(0, own[index].length))).toEqual(own);
    const keys = lines[1].match(/"\w+":/g);
    expect([keys.length, new Set(keys).size]).toEqual([4 + 3 * 6, 4 + 3 * 6]);
    expect(JSON.parse(lines[1])).toMatchObject({ answer: "42", thinkfold_answer: "42", thinkfold_answer_2: "42" });
  });

  test("a CSV's cells come back unchanged, and the model's text is no formula", async () => {
    const { answered, write } = await workspace({ reply: "=1+1\n@SUM(A1)\nThe answer is 2." });
    const input = 'question,+notes,a,b\r\nWhat is 1 + 1?,"Tried:\r\n- one\n+ two",+44 20 7946,  007 \r\n';
    write("in.csv", input);
    const [header, row] = parse(await answered("in.csv", "out.csv"));
    expect([header.slice(0, 4), row.slice(0, 4)]).toEqual(parse(input));
    expect(row[header.indexOf("text")]).toBe("'=1+1\n'@SUM(A1)\nThe answer is 2.");
  });

  test("text from the input does not become a formula in a CSV", async () => {
    const { answered, write } = await workspace();
    write("in.csv", "question,note\nWhat is 1 + 1?,=HYPERLINK(A1)\n");
    expect(parse(await answered("in.csv", "own.csv"))[1][1]).toBe("'=HYPERLINK(A1)");
    write("in.json", '[{"question": "What is 1 + 1?", "note": "=A1", "tags": [\n1, // one\n]}]');
    expect(parse(await answered("in.json", "out.csv"))[1].slice(1, 3)).toEqual(["'=A1", "[1]"]);
    expect(JSON.parse(await answered("in.json", "out.jsonl"))).toMatchObject({ note: "=A1", tags: [1] });
  });

  test("a Parquet file's values keep their types in JSON Lines", async () => {
    const { answered, path } = await workspace();
    cpSync(join(ROOT, "test/fixtures/typed.parquet"), path("in.parquet"));
    const lines = await answered("in.parquet", "out.jsonl");
    expect(lines).toContain('"date":"2024-03-05","time":"15:45"');
    expect(lines).toContain('"money":12345678901234567890.12,"long":9007199254740993');
    expect(lines).toContain('"long":null');
  });

  test("--encoding reads the input, and leaves UTF-8 settings and its own files as they are", async () => {
    const { ask, answered, write, path, asked, baseUrl } = await workspace({ reply: "The answer is: Москва" });
    write("in.csv", Buffer.from("question\n\xd1\xf2\xee\xeb\xe8\xf6\xe0?\n", "latin1"));
    write(
      "config.json",
      JSON.stringify({ models: { модель: { model: "m", baseUrl, sampling: { temperature: 0.25 } } } }),
    );
    const flags = ["--config", path("config.json"), "--model", "модель"];
    expect(await ask("in.csv", "out.csv", ...flags)).toMatchObject(refused(/in.csv, line 2: .*--encoding/));
    expect(await ask("in.csv", "out.csv", "--encoding", "cyrilic")).toMatchObject(refused(/--encoding.*such as/));
    const first = await answered("in.csv", "out.csv", ...flags, "--encoding", "windows-1251");
    expect(first).toContain("Столица?,Москва,");
    expect(await answered("in.csv", "out.csv", ...flags, "--encoding", "windows-1251")).toBe(first);
    expect(asked.map(({ body }) => body.temperature)).toEqual([0.25]);
  });
});

describe("paid samples of an unfinished row", () => {
  const requestOf = ({ body, seed }) => JSON.stringify([body.messages, seed]);

  test.each(["cons@16", "auto"])(
    "each capped run of %s finishes more rows, and pays for no sample twice",
    async (spec) => {
      const reply = ({ seed }) => `${"word ".repeat(30)}\nThe answer is ${seed % 2}.`;
      const { ask, write, asked, billed } = await workspace({ reply });
      write("in.csv", `question\n${Array.from({ length: 200 }, (_, index) => `What is ${index} + 1?`).join("\n")}`);
      const flags = ["--strategy", spec, "--max-tokens", "64", "--prices", "0,100", "--max-cost", "0.25", "--json"];
      const finished = [];
      for (const run of [1, 2, 3]) {
        const { status, stdout } = await ask("in.csv", "out.jsonl", ...flags);
        finished.push(200 - JSON.parse(stdout).failed);
        expect([status, billed.generatedTokens <= 2500 * run]).toEqual([1, true]);
      }
      expect(
        finished.every((count, run) => count > (finished[run - 1] ?? 0)),
        String(finished),
      ).toBe(true);
      // A row takes 16 samples of 36 tokens, and a cap buys 68 samples.
      if (spec === "cons@16") expect(finished).toEqual([4, 8, 12]);
      expect(new Set(asked.map(requestOf)).size).toBe(asked.length);
    },
  );

  test("a row that costs more than the cap is finished over several runs, as it is in one", async () => {
    const { ask, answered, read, write, asked, path } = await workspace({
      reply: ({ seed }) => `The answer is ${seed % 3}.`,
    });
    write("in.csv", "question\nWhat is 1 + 1?\n");
    const flags = ["--strategy", "cons@16", "--max-tokens", "16", "--prices", "0,1000"];
    const statuses = [];
    for (const _ of [1, 2, 3]) statuses.push((await ask("in.csv", "out.csv", ...flags, "--max-cost", "0.045")).status);
    expect([statuses, asked.length, existsSync(path("out.csv.progress-samples"))]).toEqual([[1, 1, 0], 16, false]);
    expect(read("out.csv")).toBe(await answered("in.csv", "whole.csv", ...flags));
  });

  test.runIf(HAS_PROCESS_GROUPS).each(["SIGINT", "SIGKILL"])(
    "%s in the first run loses neither rows nor samples",
    async (signal) => {
      const { start, answered, asked, path } = await workspace({
        pace: ({ index }) => (index === 7 ? never() : undefined),
      });
      const flags = ["--strategy", "cons@4", "--concurrency", "1"];
      const run = start("in.csv", "out.csv", ...flags);
      const folder = path("out.csv.progress-samples");
      const stored = () =>
        readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8").split("\n").length - 1);
      await expect.poll(() => asked.length === 8 && stored(), PATIENTLY).toEqual([3]);
      process.kill(run.pid, signal);
      await run.ended;
      expect(existsSync(path("out.csv"))).toBe(false);
      expect([parse(await answered("in.csv", "out.csv", ...flags)).length, asked.length]).toEqual([3, 9]);
    },
  );
});

describe("progress files of version 1", () => {
  const TICKETS = ["tickets.csv", "--template", "Ticket: {text}"];
  const RUNS = {
    "labelled.csv": [...TICKETS, "--choices", "urgent,routine", "--strategy", "cons@2"],
    "answered.jsonl": ["questions.jsonl", "--strategy", "single"],
    "records.json": [...TICKETS, "--schema", "schema.json", "--max-total-tokens", "72"],
  };
  const answersIn = (out, text) => {
    const json = out.endsWith(".json") ? text : `[${text.trim().replaceAll("\n", ",")}]`;
    const rows = out.endsWith(".csv") ? parse(text, { columns: true }) : JSON.parse(json);
    return rows.map(({ answer, confidence, fields, tokens }) => ({ answer, confidence, fields, tokens }));
  };

  function released(out) {
    const folder = scratchFolder();
    cpSync(join(ROOT, "test/fixtures/progress-v1"), folder, { recursive: true });
    const model = ["--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--max-tokens", "24", "--examples", "off"];
    const flags = ["--input", ...RUNS[out], "--out", out].map((flag) =>
      /\.(csv|jsonl?)$/.test(flag) ? join(folder, flag) : flag,
    );
    // No model can load, so no row can be asked again.
    const env = { THINKFOLD_CACHE: folder, HF_HUB_CACHE: folder, HF_HUB_OFFLINE: "1" };
    const file = join(folder, out);
    return {
      file,
      before: readFileSync(file, "utf8"),
      resume: () => startNode([CLI, "ask", ...model, ...flags], { env }).ended,
    };
  }

  test.each(Object.keys(RUNS))("%s resumes with its stored answers, twice", async (out) => {
    const { file, before, resume } = released(out);
    for (const _ of [1, 2]) {
      expect(await resume()).toMatchObject({ status: 0, stderr: expect.stringContaining("an earlier release gave") });
      expect(answersIn(out, readFileSync(file, "utf8"))).toEqual(answersIn(out, before));
    }
  });

  test("an output that was cut short, or holds a failed row, is completed", async () => {
    const { file, before, resume } = released("answered.jsonl");
    const [first, second] = before.split("\n");
    const failed = { answer: null, confidence: null, text: null, tokens: null, stopReason: null, error: "It is down." };
    writeFileSync(file, `${JSON.stringify({ ...JSON.parse(first), ...failed })}\n${second}\n`);
    expect(await resume()).toMatchObject({ status: 0 });
    expect(answersIn(file, readFileSync(file, "utf8"))).toEqual(answersIn(file, before));
  });

  test.each(Object.keys(RUNS))("%s is kept if it was edited", async (out) => {
    const { file, before, resume } = released(out);
    const edited = before.replace(/done|token-limit/, "checked");
    writeFileSync(file, edited);
    expect(await resume()).toMatchObject(refused(/has been changed/));
    expect(readFileSync(file, "utf8")).toBe(edited);
  });
});
