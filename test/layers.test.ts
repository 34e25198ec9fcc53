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

const sourceOf = (file) => readFileSync(join(root, "src", file), "utf8");

/** The first circle found. Imports of types count; lazy ones do not, as they wait until both files are loaded. */
function circleIn(sources: Map<string, string>): string[] | undefined {
  const cleared = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];
    if (cleared.has(file)) return undefined;
    for (const [, specifier] of (sources.get(file) ?? "").matchAll(/\bfrom "(\.[^"]+)\.js"/g)) {
      const circle = visit(`${posix.join(posix.dirname(file), specifier)}.ts`, [...path, file]);
      if (circle) return circle;
    }
    cleared.add(file);
  };
  return [...sources.keys()].reduce((found, file) => found ?? visit(file, []), undefined);
}

test("no imports form a circle", () => {
  expect(circleIn(new Map(files.map((file) => [file, sourceOf(file)])))).toBeUndefined();
  const twoFiles = new Map(Object.entries({ "a.ts": 'from "./b.js"', "b.ts": 'from "./a.js"' }));
  expect(circleIn(twoFiles)).toEqual(["a.ts", "b.ts", "a.ts"]);
});

test("each exported name has one meaning", () => {
  const declared = /^export (?:abstract |async )?(?:function\*?|const|class|interface|type) (\w+)/gm;
  const names = files
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => [...new Set([...sourceOf(file).matchAll(declared)].map(([, name]) => name))]);
  expect(names).toContain("solve");
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});
