import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { scratchFolder } from "../../test/support/data-files.js";
import { openCorpus } from "./search/corpus.js";
import { availableTools, openTools, type SearchFunction, type ToolOptions, toolsIdentity } from "./toolbox.js";

const PLAIN = { question: "Why?", isCode: false, mayHoldContext: true };
const FILLER = "It has been described at some length in the guide books, most of which agree on the main points.";
const CONTEXT = `Mill: The mill grinds rye. ${FILLER}\n\nBridge: The bridge has nine arches. ${FILLER}`;

function folderOf(files: Record<string, string | Buffer>): string {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

async function search(query: string, options: ToolOptions, question = "Why?", stop = new AbortController()) {
  const tools = await openTools(["search"], { ...PLAIN, question }, options);
  return tools.search?.(query, stop.signal);
}

describe("what is on offer", () => {
  it.each([
    [`${CONTEXT}\n\nQuestion: What does the mill grind?`, true],
    [`What does the mill grind?\n\n${CONTEXT}`, true],
    ["Context: The mill grinds rye.\nQuestion: What does it grind?", true],
    [`${FILLER} ${FILLER}\n\nWhat is it?`, false],
    [`${FILLER} Which is it?\n\nA. ${FILLER} One.\n\nB. ${FILLER} Two.\n\nC. ${FILLER} Three.`, false],
    [`Question: ${FILLER} Which?\nA. one\nB. two`, false],
    [`${CONTEXT}\n\n\`\`\`\ncode\n\`\`\``, false],
  ])("tells whether %j brings context", (question, does) => {
    expect(availableTools({ ...PLAIN, question }, {}).includes("search")).toBe(does);
    expect(availableTools({ ...PLAIN, question, mayHoldContext: false }, {})).toEqual(["python"]);
  });

  it("offers tests for code with a stub, and search for any corpus", () => {
    const question = "def f(x):\n    pass";
    expect(availableTools({ ...PLAIN, question, isCode: true }, { corpus: "a" })).toEqual([
      "python",
      "tests",
      "search",
    ]);
    expect(availableTools({ ...PLAIN, isCode: true }, { corpus: [] })).toEqual(["python"]);
    expect(availableTools({ ...PLAIN, question }, {})).toEqual(["python"]);
  });

  it("fails without a sandbox only when code is wanted", async () => {
    vi.stubEnv("PATH", folderOf({}));
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(openTools(["python"], PLAIN, {})).rejects.toMatchObject({ code: "sandbox-unavailable" });
    expect(await openTools(["tests"], PLAIN, { corpus: "absent" })).toEqual({});
  });
});

describe("searching", () => {
  it("finds the question's paragraphs, and never the question", async () => {
    const question = `${CONTEXT}\n\nQuestion: How many arches, exactly?`;
    expect(await search("an arch or arches", {}, question)).toBe(`Bridge: The bridge has nine arches. ${FILLER}`);
    expect(await search("exactly", {}, question)).toBe("");
  });

  it.each([
    ["Mill.txt", "Other.\n\nIt grinds\nrye."],
    ["Mill.txt", Buffer.from("\ufeffIt grinds\r\nrye.", "utf16le")],
    ["deep/notes.md", "# Town\nOther.\n## Mill\nIt grinds rye."],
    ["a.jsonl", '{"title":"Mill","text":"It grinds rye."}\n{"title":"None","text":""}'],
    ["a.jsonl.gz", gzipSync('{"title":"Mill","contents":["It grinds","rye."]}')],
    ["a.json", '[{"id":1,"Title":"Mill","Text":"It grinds rye."}]'],
    ["a.csv", 'title;text\nMill;"It grinds\nrye."\n'],
  ])("reads %s", async (name, content) => {
    const corpus = folderOf({ [name]: content, ".hidden.txt": "rye", "image.png": "rye" });
    expect(await search("Rye?", { corpus })).toBe("Mill: It grinds rye.");
  });

  it.each([
    ["muhle", "Die Mühle mahlt."],
    ["МЕЛЬНИЦА", "Мельница мелет."],
    ["首都在哪", "中国的首都是北京。"],
    ["서울", "수도는 서울입니다."],
    ["राजधानी", "भारत की राजधानी दिल्ली है।"],
  ])("matches %s", async (query, text) => {
    expect(await search(query, { corpus: folderOf({ "a.txt": `Other.\n\n${text}` }) })).toBe(`a: ${text}`);
  });

  it("gives the best three, each once, through links that loop", async () => {
    const corpus = folderOf({ "a.txt": "rye a1 a2 a3\n\nrye b1 b2\n\nrye mill\n\nrye mill\n\nrye c1" });
    symlinkSync(corpus, join(corpus, "loop"));
    expect(await search("rye mill", { corpus: [corpus, corpus] })).toBe("a: rye mill\na: rye c1\na: rye b1 b2");
  });

  it("indexes a corpus once, and notices a change", async () => {
    const [corpus, copy] = [folderOf({ "a.txt": "rye" }), folderOf({ "a.txt": "rye" })];
    expect(await (await openCorpus([corpus])).index()).toBe(await (await openCorpus([corpus])).index());
    expect(await toolsIdentity({ corpus })).toBe(await toolsIdentity({ corpus: copy }));
    writeFileSync(join(corpus, "a.txt"), "oats");
    expect(await search("oats", { corpus })).toBe("a: oats");
    expect(await toolsIdentity({ corpus })).not.toBe(await toolsIdentity({ corpus: copy }));
    expect(await toolsIdentity({})).toBe("");
  });

  it.each([
    [{ "a.png": "x" }, /holds no \.txt/],
    [{ "a.txt": " \n" }, /holds no text/],
    [{ "a.txt": Buffer.from("%PDF-1.7\n%\xe2\xe3\xcf\xd3", "latin1") }, /not UTF-8 text.*--encoding/],
    [{ "a.csv": "name,age\nx,1" }, /a\.csv: .*"text".*"name", "age"/],
    [{ "a.jsonl": '{"text":"a"}\n{"text":' }, /a\.jsonl, line 2/],
    [{ "a.jsonl": '{"text":{"a":1}}' }, /line 1: .*neither a string/],
  ])("refuses %j", async (files, message) => {
    const refusal = { code: "bad-file", message: expect.stringMatching(message) };
    await expect(search("x", { corpus: folderOf(files) })).rejects.toMatchObject(refusal);
  });

  it("refuses a corpus that is missing or too large", async () => {
    const corpus = folderOf({ "a.txt": "" });
    await expect(search("x", { corpus: join(corpus, "b") })).rejects.toThrow("Check the path");
    truncateSync(join(corpus, "a.txt"), 2 ** 30);
    await expect(search("x", { corpus })).rejects.toThrow("over the limit");
  });
});

describe("a user's search", () => {
  it("wins over a corpus, and is cut to three short lines", async () => {
    const own: SearchFunction = (query, { limit }) => [
      `${query}\n${limit}`,
      " ",
      { title: "T", text: "x".repeat(9999) },
      "third",
      "fourth",
    ];
    expect(await search("q", { search: own, corpus: "absent" })).toBe(`q 3\nT: ${"x".repeat(499)}…\nthird`);
  });

  it("may be a module, whose content is its identity", async () => {
    const path = join(folderOf({ "search.mjs": "export default async (query) => [query];" }), "search.mjs");
    expect(await search("q", { search: path })).toBe("q");
    const before = await toolsIdentity({ search: path });
    writeFileSync(path, "export default () => [];");
    expect(await toolsIdentity({ search: path })).not.toBe(before);
    writeFileSync(path, "export default 1;");
    await expect(search("q", { search: path })).rejects.toMatchObject({ code: "bad-option" });
  });

  it.each([() => "text", () => [{ snippet: "a" }], () => Promise.reject(new Error("https://u:KEY@a.test/?k=KEY"))])(
    "is an outage when it is %s",
    async (own) => {
      const outage = { name: "UpstreamError", message: expect.not.stringContaining("KEY") };
      await expect(search("q", { search: own as never })).rejects.toMatchObject(outage);
    },
  );

  it("is not waited for after an abort", async () => {
    const stop = new AbortController();
    const own: SearchFunction = () => new Promise(() => stop.abort(new Error("enough")));
    await expect(search("q", { search: own }, "Why?", stop)).rejects.toThrow("enough");
  });
});

it("reads a corpus in the encoding that is named, and refuses it otherwise", async () => {
  const corpus = folderOf({ "a.txt": Buffer.from("cceef1eae2e0", "hex") });
  expect(await search("Москва", { corpus, encoding: "windows-1251" })).toContain("Москва");
  await expect(search("Москва", { corpus })).rejects.toThrow(/a\.txt, line 1: .*--encoding/);
});
