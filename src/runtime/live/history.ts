/** What a branch has written, and how that reads as a sample. */

import type { Segment } from "../branch.js";
import { fenceState, type Task } from "../prompt.js";
import { type Candidate, isWithheld, type ReplyMetadata } from "../result.js";
import { calculates } from "../text/forced-calculation.js";
import type { SplitReply } from "../text/thinking.js";
import type { Token } from "../text/token.js";

/** Replaced, never changed, so that forks can share it. */
export interface History {
  raw: string;
  tokens: readonly Token[];
  /** Each appended text, and how many generated tokens precede it. */
  appended: readonly { after: number; text: string }[];
  last?: Segment | undefined;
  forced?: Forced | undefined;
  metadata?: ReplyMetadata | undefined;
}

export interface Forced {
  /** Where the cue, if there is one, begins in `raw`. */
  at: number;
  cue: string | undefined;
  /** The reply had been cut short before it. */
  cutOff: boolean;
}

export const EMPTY_HISTORY: History = { raw: "", tokens: [], appended: [] };

/** Under this key a candidate of a run that is being explained carries its history. JSON leaves it out. */
export const TRACE = Symbol("trace");
export type TracedCandidate = Candidate & { [TRACE]?: History };

export const isComplete = (segment: Segment | undefined): boolean =>
  segment?.finish === "end" || segment?.finish === "stop";

/** What can be trusted of an answer that ran out of tokens: not half a number, and not part of a calculation. */
function settledPart(written: string, { kind }: Task): string {
  return written.slice(0, written.lastIndexOf(kind === "maths" && calculates(written) ? ". " : " ") + 1);
}

function answerOf({ raw, last, forced }: History, { reply, inThought }: SplitReply, task: Task): string | null {
  if (last?.toolCalls) return isComplete(last) ? (task.extractCalls?.(last.toolCalls) ?? null) : null;
  if (forced?.cue !== undefined) {
    const written = raw.slice(forced.at);
    const isWhole = isComplete(last) || (forced.cue.endsWith("{") && written.includes("}"));
    const settled = isWhole ? written : settledPart(written, task);
    return settled.trim().length > forced.cue.length ? task.extract(settled) : null;
  }
  const isWhole = isComplete(last) || task.wholeReply || fenceState(task, reply) === "closed";
  return !inThought && isWhole ? task.extract(reply) : null;
}

export function readSample(history: History, split: SplitReply, task: Task): Omit<Candidate, "model" | "scores"> {
  const { last, forced, tokens, metadata } = history;
  const dropped = last === undefined || last.finish === "released" || last.finish === "until";
  const failed = last?.finish === "failed";
  const cutOff = forced?.cutOff || (split.inThought && !last?.toolCalls) || !isComplete(last);
  return {
    text: task.verbatim ? split.reply : split.reply.trim() || (metadata?.refusal ?? ""),
    ...metadata,
    ...(split.thinking === "" ? {} : { thinking: split.thinking }),
    ...(last?.toolCalls ? { toolCalls: last.toolCalls } : {}),
    answer: dropped || failed || isWithheld(metadata) ? null : answerOf(history, split, task),
    tokens: tokens.length,
    status: failed ? "failed" : dropped ? "dropped" : cutOff ? "cut-off" : "finished",
  };
}
