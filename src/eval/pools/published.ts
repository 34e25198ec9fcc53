/** Recordings that others have published, read as they are. Each is known by a field that only it has. */
import { basename, dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { badLine, checked } from "../store/journal.js";
import { type PoolLine, poolLine, scalar, tokenCount } from "./pool.js";

export interface Layout {
  field: string;
  read(value: unknown, path: string, line: number): PoolLine;
  /** The model and the dataset, as far as the file's name tells. */
  names(stem: string, path: string): [string | undefined, string | undefined];
  blank?: string;
}

/** Zheng et al., AutoTTS and Parallel-Probe. */
const probed = z.object({
  question: z.optional(z.string()),
  gold_answer: scalar,
  probe_freq: z.int().check(z.gte(16)),
  each_branch: z.array(z.tuple([z.array(z.nullable(scalar)), tokenCount, z.nullable(scalar)])),
});

/** Komiyama et al., Best-of-Infinity. */
const counted = z.object({
  problem_num: scalar,
  gold_answer: scalar,
  all_answers: z.array(z.tuple([z.nullable(scalar), tokenCount])),
});

/** Lee et al., ConSol. */
const parallel = z
  .object({ index: scalar, gold: scalar, answers: z.array(z.nullable(scalar)), tokens: z.array(tokenCount) })
  .check(z.refine(({ answers, tokens }) => answers.length === tokens.length, { path: ["tokens"] }));

/** That recording spells 18 as "18.0" and its gold answers with commas. */
const plainNumber = (text: string): string => text.replace(/\.0$|,/g, "");

const LAYOUTS: Layout[] = [
  {
    field: "each_branch",
    blank: "ERR",
    names: (stem, path) => [basename(dirname(resolve(path))), stem],
    read(value, path, line) {
      const row = checked(probed, value, path, line);
      const samples = row.each_branch.map(([interim, tokens, answer]) => {
        const probes = Array.from({ length: Math.ceil(tokens / row.probe_freq) - 1 }, (_, index) => {
          const at = (index + 1) * row.probe_freq;
          // The probes end with the thought. From there on, answering means writing the rest of the trace.
          return index < interim.length ? { at, answer: interim[index] ?? null } : { at, answer, tokens: tokens - at };
        });
        return { answer, tokens, probes };
      });
      return { question: row.question, answer: row.gold_answer, samples };
    },
  },
  {
    field: "all_answers",
    names: (stem) => (/^analysis_([^_]+)_(.+)$/.exec(stem)?.slice(1).reverse() as [string, string]) ?? [],
    read(value, path, line) {
      const row = checked(counted, value, path, line);
      const samples = row.all_answers.map(([answer, tokens]) => ({ answer, tokens }));
      return { id: row.problem_num, answer: row.gold_answer, samples };
    },
  },
  {
    field: "answers",
    names: (stem) => (/^([^_]+)_(.+)$/.exec(stem)?.slice(1) as [string, string]) ?? [],
    read(value, path, line) {
      const row = checked(parallel, value, path, line);
      const samples = row.answers.map((answer, index) => ({
        answer: answer && plainNumber(answer),
        tokens: row.tokens[index] as number,
      }));
      return { id: row.index, answer: plainNumber(row.gold), samples };
    },
  },
];

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Scripts write null for a field that they have no value for. Only a null answer says something. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return typeof value[0] === "object" ? value.map(withoutNulls) : value;
  if (!isObject(value)) return value;
  const fields = Object.entries(value).filter(([name, field]) => field !== null || name === "answer");
  return Object.fromEntries(fields.map(([name, field]) => [name, withoutNulls(field)]));
}

function readOwn(value: unknown, path: string, line: number): PoolLine {
  const row = poolLine.safeParse(value).data ?? checked(poolLine, withoutNulls(value), path, line);
  if (row.version !== undefined || row.answer.trim() !== "") return row;
  throw badLine(path, line, "The gold answer is empty. Fill it in, or remove the line.");
}

export const OWN_LAYOUT: Layout = {
  field: "samples",
  names: () => [undefined, undefined],
  read: readOwn,
};

export function layoutOf(row: unknown): Layout {
  const has = ({ field }: Layout): boolean => typeof row === "object" && row !== null && field in row;
  return [OWN_LAYOUT, ...LAYOUTS].find(has) ?? OWN_LAYOUT;
}
