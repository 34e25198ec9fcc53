import type { BenchmarkLayout } from "./layout.js";
import * as layouts from "./layouts.js";

export interface Benchmark {
  name: string;
  /** Other spellings. Case, spaces, `-` and `_` never matter, and the repository's id works too. */
  aliases?: readonly string[];
  /** A dataset repository on Hugging Face. */
  repo: string;
  /** Tried in turn on the repository's listing. The first that matches anything gives all of the split's files. */
  files: readonly RegExp[];
  /** How many questions it has, to notice a source that has changed. */
  questions: number;
  layout: BenchmarkLayout;
}

/** A split in any folder that `folder` matches: Parquet shards for choice, else text. */
function split(name: string, folder = "(?:data/)?"): RegExp[] {
  return ["parquet", "jsonl", "json", "csv"].map(
    (extension) => new RegExp(String.raw`^${folder}(?:${name})(?:-[^/]*)?\.${extension}(?:\.gz)?$`, "i"),
  );
}

export const BENCHMARKS: readonly Benchmark[] = [
  { name: "gsm8k", repo: "openai/gsm8k", files: split("test", "main/"), questions: 1319, layout: layouts.GSM8K },
  { name: "math500", repo: "HuggingFaceH4/MATH-500", files: split("test"), questions: 500, layout: layouts.MATH_500 },
  {
    name: "aqua",
    aliases: ["aqua-rat"],
    repo: "deepmind/aqua_rat",
    files: split("test", "raw/"),
    questions: 254,
    layout: layouts.AQUA,
  },
  {
    name: "commonsenseqa",
    aliases: ["csqa"],
    repo: "tau/commonsense_qa",
    files: split("validation"),
    questions: 1221,
    layout: layouts.KEYED_CHOICES,
  },
  {
    name: "hotpotqa",
    aliases: ["hotpot"],
    repo: "hotpotqa/hotpot_qa",
    files: split("validation", "distractor/"),
    questions: 7405,
    layout: layouts.HOTPOT_QA,
  },
  {
    name: "gpqa",
    aliases: ["gpqa-diamond"],
    repo: "Idavidrein/gpqa",
    files: split("gpqa_diamond"),
    questions: 198,
    layout: layouts.GPQA,
  },
  {
    name: "humaneval",
    aliases: ["openai-humaneval"],
    repo: "openai/openai_humaneval",
    files: split("test", "(?:[^/]+/)?"),
    questions: 164,
    layout: layouts.HUMAN_EVAL,
  },
  {
    name: "aime2024",
    aliases: ["aime24"],
    repo: "Maxwell-Jia/AIME_2024",
    files: split("aime_2024_problems|train"),
    questions: 30,
    layout: layouts.AIME,
  },
  {
    name: "aime2025",
    aliases: ["aime25"],
    repo: "MathArena/aime_2025",
    files: split("train"),
    questions: 30,
    layout: layouts.AIME,
  },
  {
    name: "hmmt2025",
    aliases: ["hmmt25", "hmmt-feb-2025", "hmmt-feb-25"],
    repo: "MathArena/hmmt_feb_2025",
    files: split("train"),
    questions: 30,
    layout: layouts.MATH_ARENA,
  },
  // These two are test sets as a whole; only their copies on Hugging Face are split.
  { name: "svamp", repo: "ChilleD/SVAMP", files: split("train|test"), questions: 1000, layout: layouts.SVAMP },
  {
    name: "multiarith",
    repo: "ChilleD/MultiArith",
    files: split("train|test"),
    questions: 600,
    layout: layouts.MULTI_ARITH,
  },
  {
    name: "arc-easy",
    aliases: ["arc-e"],
    repo: "allenai/ai2_arc",
    files: split("test", "ARC-Easy/"),
    questions: 2376,
    layout: layouts.KEYED_CHOICES,
  },
];

const spelling = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

export function findBenchmark(typed: string): Benchmark | undefined {
  return BENCHMARKS.find(({ name, aliases = [], repo }) =>
    [name, repo, ...aliases].some((known) => spelling(known) === spelling(typed)),
  );
}
