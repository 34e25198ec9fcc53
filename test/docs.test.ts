import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { strategyTable } from "../src/strategies/describe.js";
import { ROOT, startNode } from "./support/processes.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

test("the docs' table of strategies is the registry's", () => {
  const cells = (text) => text.replace(/ *\| */g, "|").replace(/-{3,}/g, "---");
  expect(cells(read("docs/strategies.md"))).toContain(cells(strategyTable()));
});

test.each(pages)("the links in %s lead to files", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) =>
    join(dirname(page), target),
  );
  expect(targets.filter((target) => !existsSync(join(ROOT, target)))).toEqual([]);
});

test("the example of testing a strategy runs", async () => {
  expect(await startNode(["examples/scripted.js"]).ended).toMatchObject({ status: 0, stdout: "42 after 3 samples\n" });
});
