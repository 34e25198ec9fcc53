import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { jsonLines, parquet, saveFile, scratchFolder } from "../../test/support/data-files.js";
import { InputError } from "../support/errors.js";
import { loadDataset } from "./load.js";

const load = (source, options = {}) =>
  loadDataset(Array.isArray(source) ? source : saveFile("mine.csv", source), options);
const essentials = ({ questions }) => questions.map(({ id, question, answer }) => ({ id, question, answer }));
const first = async (source, options) => (await load(source, options)).questions[0];

async function refusal(loading) {
  const error = await loading.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  return error.message;
}

describe("files", () => {
  const ROWS = [
    { question: 'Is "Café €" open, or not;\ntoday?', answer: "yes" },
    { question: "What is 6 * 7?", answer: "42" },
  ];
  const table = (mark) =>
    `question${mark}answer\n"Is ""Café €"" open, or not;\ntoday?"${mark}yes\nWhat is 6 * 7?${mark}42\n`;
  const CSV = table(",");

  test.each([
    ["CSV", CSV],
    ["tabs", table("\t")],
    ["semicolons", table(";")],
    ["a BOM and CRLF", `\ufeff${CSV.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\ufeff${CSV}`, "utf16le")],
    ["decomposed accents", CSV.normalize("NFD")],
    [
      "no-break spaces, colour codes and NUL padding",
      CSV.replace("What is 6 * 7?", "\x1b[1mWhat\u00a0is 6 * 7?\x1b[0m\0"),
    ],
    ["a title and empty rows", `Questions\nexported today, by me\n,\n${CSV},\n\n`],
    ["other names and case", CSV.replace("question,answer", " PROMPT ,Ground_Truth")],
    ["JSON Lines", jsonLines(ROWS)],
    ["wrapped JSON", JSON.stringify({ id: "v1", questions: ROWS }, null, 2)],
    ["keys whose case varies", jsonLines([ROWS[0], { Answer: 42, QUESTION: ROWS[1].question }])],
    ["gzip", gzipSync(CSV)],
    ["Parquet", parquet(ROWS)],
    ["gzipped Parquet", gzipSync(parquet(ROWS))],
  ])("%s gives the same as rows from code", async (_, content) => {
    const expected = essentials(await load(ROWS));
    expect(expected).toMatchObject(ROWS);
    expect(essentials(await load(content))).toEqual(expected);
    const unanswered = expected.map((row) => ({ ...row, answer: "" }));
    expect(essentials(await load(content, { withoutAnswers: true }))).toEqual(unanswered);
  });

  test("Parquet numbers keep the digits that were written", async () => {
    const file = parquet([{ id: 9007199254740993n, question: "A tenth?", answer: 0.1 }], { answer: "FLOAT" });
    expect(await first(file)).toMatchObject({ id: "9007199254740993", answer: "0.1" });
  });

  test("the name has no folder or extensions", async () => {
    expect((await loadDataset(saveFile("set.v1.5.csv.gz", gzipSync(CSV)))).name).toBe("set.v1.5");
  });

  test("a file wins over a name, and a wrong name gets a suggestion", async () => {
    const before = process.cwd();
    process.chdir(scratchFolder());
    onTestFinished(() => process.chdir(before));
    expect((await loadDataset("DEMO")).questions).toHaveLength(24);
    writeFileSync("demo", CSV);
    expect((await loadDataset("demo")).questions).toHaveLength(2);
    expect(await refusal(loadDataset("gsm8"))).toContain('Did you mean "gsm8k"?');
    expect(await refusal(loadDataset("gsm8k.csv"))).toContain("no such file");
  });

  test("without answers, every cell is kept in order", async () => {
    const { questions, columnNames } = await load("Note,Prompt,2024,Note,\n a ,Hi?,x,b,\n", { withoutAnswers: true });
    expect(columnNames).toEqual(["Note", "Prompt", "2024", "Note (2)"]);
    expect(questions[0].columns).toEqual({ Note: "a ", Prompt: "Hi?", 2024: "x", "Note (2)": "b" });
  });

  test.each([
    ["question,prompt,answer\na,b,c", /line 1: "question" and "prompt" could each be .*--question-column/],
    ["Title\nquestion,answer,expected\na,b,c", /line 2: "answer" and "expected" .*--answer-column/],
    ["question,anwser\na,b", /line 1: .*Did you mean "anwser"\?.*--answer-column/],
    ["question,answer,Answer\na,b,c", /line 1: .*more than once/],
    ["id,question,answer\n1,a,b\n1,c,d", /line 3: The id "1" is also that of line 2.*--id-column/],
    ["question,answer\na,b\nc,", /line 3: "answer" is empty/],
    ["question,answer\na\nb,c", /line 2: This row has only 1/],
    ["question,answer\na, b,c", /line 2: This row has 3 fields/],
    ["question;answer\nHalf of 7?;3,5", /line 2: "3,5" could be/],
    ["question,answer\n", /no rows/],
    ['{"question":"a","answer":[2,7]}', /line 1: "answer" holds the list .*--gold-lists any/],
    [parquet(ROWS).subarray(0, 60), /Parquet data is damaged/],
    [[ROWS[0], { question: "b" }], /row 2: "answer" is empty/],
    [[ROWS[0], "b"], /row 2: This is not a row/],
  ])("refuses bad input %#", async (content, message) => {
    expect(await refusal(load(content))).toMatch(message);
  });

  test("options name the columns", async () => {
    const options = { questionColumn: "answer", answerColumn: "Clue", idColumn: "n" };
    expect(await first("n,clue,answer\n7,a,b", options)).toMatchObject({ id: "7", question: "b", answer: "a" });
    expect(await refusal(load(CSV, { idColumn: "key" }))).toContain("--id-column");
  });
});

test("ids and formats survive a change of format, order, neighbours or gold answers", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab ,;\"\n\t|é{'=<"), maxLength: 12 }).map((s) => `Q${s}?`);
  const rows = fc.array(fc.record({ question: text, answer: text }), { minLength: 1, maxLength: 6 });
  const csv = (all) => all.map((row) => Object.values(row).map((cell) => `"${cell.replaceAll('"', '""')}"`));
  await fc.assert(
    fc.asyncProperty(rows, async (all) => {
      const clean = await load(all);
      const ids = clean.questions.map(({ id }) => id);
      expect(new Set(ids).size).toBe(all.length);
      expect(essentials(await load(["question,answer", ...csv(all)].join("\r\n")))).toEqual(essentials(clean));
      const moved = await load([{ question: "New?", answer: "1" }, ...all.toReversed()]);
      expect(moved.questions.map(({ id }) => id)).toEqual(expect.arrayContaining(ids));
      const regraded = await load(all.map((row) => ({ ...row, answer: "3" })));
      expect(regraded.questions.map(({ format }) => format)).toEqual(clean.questions.map(({ format }) => format));
    }),
    { seed: 5, numRuns: 60 },
  );
});

describe("templates", () => {
  const ROWS = [{ id: 1, review: "Good {film} $&", Film_Title: "Up", answer: "yes" }];

  test.each([
    ["{review} / {{film title}} / { REVIEW }", "Good {film} $& / Up / Good {film} $&"],
    [
      String.raw`{film_title}: \frac{a}{b} \text{reviews} \boxed{answer} {"a": 1}`,
      String.raw`Up: \frac{a}{b} \text{reviews} \boxed{answer} {"a": 1}`,
    ],
    ['{"title":{film_title}}', '{"title":Up}'],
    [String.raw`x^{id} \neq\n{film_title}`, "x^{1} \\neq\nUp"],
  ])("fills %s", async (template, question) => {
    expect((await first(ROWS, { template })).question).toBe(question);
  });

  test.each([
    ["{film_title} {reveiw}", "Did you mean {review}?"],
    ["Is it good?", "such as {review}"],
    ["{review} {Answer}", "would show the model the answer"],
  ])("refuses %s", async (template, message) => {
    expect(await refusal(load(ROWS, { template }))).toContain(message);
  });

  test("a place that is like no column is pointed out", async () => {
    expect((await load(ROWS, { template: "{review} {director}" })).warnings[0]).toContain("{director} in --template");
  });

  test("an unused passage is pointed out", async () => {
    const { warnings } = await load([{ context: "Al ran.", question: "Who ran?", answer: "Al" }]);
    expect(warnings[0]).toContain('--template "{context} {question}"');
  });
});

describe("options", () => {
  const WORDED = "Pick.\n(A) red\n(B) sky blue\n(C) green";

  test.each([
    [{ options: ["red", "sky blue", "green"], answer: "Sky blue" }],
    [{ options: "['red', \"sky blue\", 'green']", answer: "(b)" }],
    [{ choices: "red | sky blue | green", answer: "B" }],
    [{ choices: "A) red B) sky blue C) green", answer: "B) sky blue" }],
    [{ options: { 1: "red", 2: "sky blue", 3: "green" }, answer: 2 }],
    [{ A: "red", B: "sky blue", C: "green", D: "", answer: "B" }],
    [{ option_1: "red", option_2: "sky blue", option_3: "green", answer: "2" }],
  ])("%j is folded in", async (row) => {
    const format = { type: "choice", choices: ["A", "B", "C"], options: { A: "red", B: "sky blue", C: "green" } };
    expect(await first([{ question: "Pick.", ...row }])).toMatchObject({ question: WORDED, answer: "B", format });
  });

  test("a template places them once", async () => {
    const rows = [{ question: "Pick.", options: "red|sky blue|green", answer: "A" }];
    expect((await first(rows, { template: "{question}" })).question).toBe(WORDED);
    expect((await first(rows, { template: "{question}\n{options}\nGo." })).question).toBe(`${WORDED}\nGo.`);
  });

  test("an index counts only when the file shows where it starts", async () => {
    const rows = (...answers) => answers.map((answer) => ({ question: "Pick.", options: "x|y|z", answer }));
    expect((await first(rows(1, 0))).answer).toBe("B");
    expect((await first(rows(1, 3))).answer).toBe("A");
    expect(await refusal(load(rows(1, 2)))).toContain("from 0 or from 1");
    expect(await refusal(load(rows("x", "w")))).toMatch(/row 2: .*none of this row's options/);
  });
});

describe("formats", () => {
  const rows = (questions, ...answers) =>
    questions.map((question, i) => ({ question, answer: answers[i % answers.length] }));
  const types = ({ questions }) => questions.map(({ format }) => format.type);
  const REMARKS = ["Loved it.", "Dull.", "Superb.", "Awful."];

  test("a question with no hint follows the others, or else is text", async () => {
    const sums = await load(rows(["What is 2 + 2?", "What is 3 * 4?", "Eggs in a dozen"], "4", "12", "12"));
    expect([types(sums), sums.warnings]).toEqual([["number", "number", "number"], []]);
    expect(types(await load(rows(["Dull."], "bad")))).toEqual(["text"]);
  });

  test("golds that suggest another type give a warning, and change nothing", async () => {
    const numbers = await load(rows(REMARKS, "1", "2", "3", "4"));
    expect([types(numbers)[0], numbers.warnings]).toEqual(["text", [expect.stringContaining("--answer-type number")]]);
    expect((await load(rows(REMARKS, "good", "bad"))).warnings[0]).toContain("--choices bad,good");
  });

  test("given choices are used, and golds outside them are pointed out", async () => {
    const choices = ["good", "bad"];
    const fitting = await load(rows(REMARKS, "Good", "bad"), { choices });
    expect([fitting.questions[0].format, fitting.warnings]).toEqual([{ type: "choice", choices }, []]);
    expect((await load(rows(REMARKS, "good", "fair"), { choices })).warnings[0]).toContain(
      '2 of 4 gold answers, such as "fair"',
    );
  });
});
