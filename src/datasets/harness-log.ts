/** A line of the files that lm-evaluation-harness writes under `--log_samples`. */
import * as z from "zod/mini";
import { digest } from "../support/digest.js";
import { isObject } from "../support/json-value.js";
import { FileFault } from "../tables/bad-file.js";
import { hasColumn } from "../tables/columns.js";
import { QUESTION } from "./questions/roles.js";

/** A key that only such a line has. */
export const HARNESS_KEY = "filtered_resps";

export interface LoggedSample {
  id: string;
  /** Empty where the task's own row has no column with a usual name. The prompt itself may hold worked examples. */
  question: string;
  target: string;
  replies: string[];
  /** A task with several filters logs each question once for each, and those lines share this. */
  copyKey: string;
}

const logged = z.object({
  doc_id: z.union([z.number(), z.string()]),
  doc: z.optional(z.unknown()),
  doc_hash: z.optional(z.string()),
  target: z.unknown(),
  /** For each request, its repeats. One that asked for a likelihood gives a pair in place of a text. */
  resps: z.array(z.array(z.unknown())),
});

function questionIn(doc: unknown): string {
  const texts = Object.entries(isObject(doc) ? doc : {}).filter(([, value]) => typeof value === "string");
  const named = QUESTION.defaultNames.flat().flatMap((name) => texts.filter(([key]) => hasColumn([key], name)));
  return String(named[0]?.[1] ?? "");
}

export function loggedSample(value: unknown, line: number): LoggedSample {
  const row = logged.safeParse(value).data;
  if (row?.target === undefined || row.target === null) {
    throw new FileFault("This line of lm-evaluation-harness's log needs doc_id, target and resps. Remove it.", line);
  }
  const replies = row.resps.flat();
  if (!replies.every((reply) => typeof reply === "string")) {
    const problem = "This task of lm-evaluation-harness scored its options by likelihood, so the log holds no replies.";
    throw new FileFault(`${problem} Give the log of a generate_until task.`, line);
  }
  const target = typeof row.target === "string" ? row.target.trim() : JSON.stringify(row.target);
  if (target === "") throw new FileFault('"target" is empty, so there is no gold answer. Remove the line.', line);
  const copyKey = digest([row.doc_id, row.doc_hash, target, replies]);
  return { id: String(row.doc_id), question: questionIn(row.doc), target, replies, copyKey };
}

/** Python writes NaN and Infinity, as a metric or in a task's row, and JSON has neither. */
export function nanAsNull(json: string): string {
  return json.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|NaN|-?Infinity/g, (_, string?: string) => string ?? "null");
}
