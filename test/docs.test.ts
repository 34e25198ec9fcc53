import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ownOptions, usage } from "../src/strategies/describe.js";
import { STRATEGIES } from "../src/strategies/registry.js";
import { blocksIn, filesIn, PAGES } from "./support/docs/blocks.js";
import { anchorsIn, linksIn } from "./support/docs/links.js";
import { ROOT, startNode } from "./support/processes.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

test("the docs' table of strategies is the registry's", () => {
  const cells = (text) => text.replace(/ *\| */g, "|").replace(/-{3,}/g, "---");
  const rows = STRATEGIES.map((strategy) => {
    const options = ownOptions(strategy).map((option) => `\`${option}\``);
    return `| \`${usage(strategy)}\` | ${strategy.summary} | ${options.join(", ")} |`;
  });
  const table = ["| Strategy | What it does | Options |", "|---|---|---|", ...rows].join("\n");
  expect(cells(read("docs/strategies.md"))).toContain(cells(table));
});

test.each([...PAGES, "CHANGELOG.md"])("the links in %s lead to files and headings", (page) => {
  const broken = linksIn(page).filter(
    ({ path, anchor }) => !existsSync(join(ROOT, path)) || (anchor && !anchorsIn(read(path)).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test.each([...filesIn("docs", /\.md$/), "CHANGELOG.md"])("%s links only to what the npm package ships", (page) => {
  const shipped = ["README.md", ...JSON.parse(read("package.json")).files];
  const missing = linksIn(page).filter(({ path }) => !shipped.some((name) => `${path}/`.startsWith(`${name}/`)));
  expect(missing).toEqual([]);
});

test.each([
  ["# The `auto` vote, at 0.5 (or more)?", ["the-auto-vote-at-05-or-more"]],
  ["## [Think@n](x.md) & top_k: a re-run", ["thinkn--top_k-a-re-run"]],
  ["# Größe\n## Limits\n### Limits", ["größe", "limits", "limits-1"]],
  ["```sh\n# a comment\n```\n#5\n# Title", ["title"]],
])("the headings of %j get GitHub's anchors", (page, anchors) => {
  expect(anchorsIn(page)).toEqual(anchors);
});

test("the example of testing a strategy runs", async () => {
  expect(await startNode(["examples/scripted.js"]).ended).toMatchObject({ status: 0, stdout: "42 after 3 samples\n" });
});

// test/model/docs.test.ts runs the blocks.
test("at most one example in eight is excused from running, and each has a reason", () => {
  const examples = PAGES.flatMap((page) => blocksIn(read(page))).filter(({ kind }) => kind !== "text");
  const excuses = examples.flatMap(({ excuse }) => excuse ?? []);
  expect(excuses.length, excuses.join("\n")).toBeLessThanOrEqual(examples.length / 8);
  expect(excuses.filter((excuse) => excuse.split(" ").length < 3)).toEqual([]);
});

test.each([
  ["Text.\n\n```sh\nls\n```\n", { line: 3, kind: "shell", text: "ls\n", excuse: undefined }],
  ["- In a list:\n  ```ts\n  f();\n  ```", { kind: "ts", text: "f();\n" }],
  ["````js\n```\n````", { kind: "js", text: "```\n" }],
  ["```console\n$ a \\\n  b\nits output\n$ c\n```", { kind: "shell", text: "a \\\n  b\nc\n" }],
  ["<!-- not run: it needs a GPU -->\n\n```sh\nls\n```", { line: 3, excuse: "it needs a GPU" }],
  ["```json file=thinkfold.json\n{}\n```", { kind: "text", file: "thinkfold.json" }],
  ["```python\nprint(1)\n```", { kind: "other" }],
  ["```\nnpx thinkfold ask\n```", { kind: "other" }],
])("the block of %j is found", (page, block) => {
  expect(blocksIn(page)).toMatchObject([block]);
});
