/** Holds the source to the list of layers in docs/architecture.md. */
import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const root = fileURLToPath(new URL("..", import.meta.url));

/** `cli/main.ts`, `cli.ts` and `cli/` all belong to `cli`. */
const partOf = (path: string): string => path.replace(/[/.].*/, "");

/** Each part's row in the table, counted from the top. The parts of one row may use each other. */
function readRows(page: string): Map<string, number> {
  const table = page.slice(page.indexOf("| Under `src/`")).split("\n\n")[0] ?? "";
  const rows = table.split("\n").slice(2);
  return new Map(
    rows.flatMap((line, row) =>
      [...(line.split("|")[1] ?? "").matchAll(/`([^`]+)`/g)].map(([, name]) => [partOf(name), row] as const),
    ),
  );
}

const rows = readRows(readFileSync(join(root, "docs/architecture.md"), "utf8"));
const files = readdirSync(join(root, "src"), { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll(sep, "/"))
  .filter((file) => /(?<!\.test)\.[jt]s$/.test(file));

/** Types, re-exports and lazy imports count too. */
function importsUpward(file: string, source: string): string[] {
  return [...source.matchAll(/\b(?:from|import)\s*\(?\s*"(\.[^"]+)"/g)]
    .map(([, specifier]) => posix.join(posix.dirname(file), specifier))
    .filter((target) => Number(rows.get(partOf(target))) < Number(rows.get(partOf(file))))
    .map((target) => `${file} imports ${target}`);
}

test("the list names every part of the source, and no other", () => {
  expect([...rows.keys()].sort()).toEqual([...new Set(files.map(partOf))].sort());
});

test("no import points up the list", () => {
  const upward = files.flatMap((file) => importsUpward(file, readFileSync(join(root, "src", file), "utf8")));
  expect(upward).toEqual([]);
});

test.each([
  'import { solve } from "../session/solve.js";',
  'import type {\n  Plan,\n} from "../session/solve.js";',
  'export * from "../session/solve.js";',
  'import "../session/solve.js";',
  'await import(\n  "../session/solve.js"\n);',
])("%j is caught below its layer, and passes above it", (source) => {
  expect(importsUpward("runtime/run.ts", source)).toEqual(["runtime/run.ts imports session/solve.js"]);
  expect(importsUpward("cli/ask.ts", source)).toEqual([]);
});
