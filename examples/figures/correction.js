// What each way of correcting a draft changes, dataset by dataset.
import { copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { draw, given, miniFile, refuse, takeFlag } from "./figure.js";

const BENCHMARKS = ["hotpotqa", "commonsenseqa", "aqua", "gsm8k", "math500", "humaneval"];
const STRATEGIES = ["rci", "self-refine", "cove", "reflexion", "critic", "rarr", "cove+rci"];
const EXTENSION = /\.(?:parquet|jsonl?|csv|tsv)(?:\.gz)?$/i;
/** In order of preference, among the files in a benchmark's own folder. */
const SPLITS = [/^test/i, /^(?:validation|dev)/i, /^(?!train)/i];

const isFolder = (path) => statSync(path, { throwIfNoEntry: false })?.isDirectory();
const dataFilesIn = (folder) => (isFolder(folder) ? readdirSync(folder).filter((file) => EXTENSION.test(file)) : []);

/** `NAME.jsonl` or the like, or else the best split in the folder `NAME`. */
function findIn(folder, name) {
  const whole = dataFilesIn(folder).find((file) => file.replace(EXTENSION, "").toLowerCase() === name);
  if (whole) return join(folder, whole);
  const files = dataFilesIn(join(folder, name)).sort();
  const [split] = SPLITS.flatMap((pattern) => files.filter((file) => pattern.test(file)));
  return split
    ? join(folder, name, split)
    : refuse(`${folder} has no ${name}.jsonl or ${name}/test.jsonl, or the like.`);
}

/** A dataset is named after its file, and a chart that says "test" three times would be of no use. */
function copyAs(name, file) {
  const [extension] = EXTENSION.exec(file) ?? [];
  if (!extension || !existsSync(file)) refuse(`${file} is not a CSV, TSV, JSON, JSON Lines or Parquet file.`);
  const folder = mkdtempSync(join(tmpdir(), "thinkfold-figure-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  copyFileSync(file, join(folder, name + extension));
  console.error(`${name} is read from ${file}`);
  return join(folder, name + extension);
}

const [from, gpqa] = [takeFlag("--from"), takeFlag("--gpqa")];
const usual = given.isMini && !from ? [miniFile("sums.csv"), miniFile("paragraphs.jsonl")] : BENCHMARKS;
const data = (given.data.length > 0 ? given.data : usual).map((name) =>
  from && !EXTENSION.test(name) ? copyAs(name, findIn(from, name)) : name,
);

// thinkfold refuses a method that can run on none of the data.
const canSearch =
  given.data.length === 0 ||
  given.data.some((name) => /hotpot/i.test(name)) ||
  given.flags.some((flag) => flag === "--corpus" || flag === "--search");
if (!canSearch && !given.flags.includes("--strategy")) {
  console.error("rarr is left out. It needs --corpus or --search, or questions with context and a --strategy list.");
}

draw({
  chart: "change-vs-baseline",
  usage: "[DATA...] [--from FOLDER] [--gpqa FILE]",
  data: gpqa ? [...data, copyAs("gpqa", gpqa)] : data,
  flags: { "--strategy": STRATEGIES.filter((name) => canSearch || name !== "rarr") },
  mini: { "--limit": 1, "--vote": 2 },
});
