/** Reads stored replies again, where the rules that took their answers were not today's. */
import type { Task } from "../../runtime/prompt.js";
import { afterThinkTags } from "../../runtime/text/thinking.js";
import type { StoredSample } from "../pools/pool.js";
import type { LiveRun } from "./records.js";

/** Raise it with any change to how an answer is taken from a reply, or compared. The first release stored none. */
export const ANSWER_RULES = 2;

interface Reply {
  answer?: string | null | undefined;
  text?: string | undefined;
  /** Generated for its forced answer, where that is known. */
  forcedTokens?: number | undefined;
}

/** As a live branch reads it: one that was cut off has only the answer that was forced from it. */
export function rereadReply(task: Task, { answer, text, forcedTokens = 0 }: Reply, isFinished: boolean): string | null {
  if (text === undefined) return answer ?? null;
  if (isFinished) return task.extract(afterThinkTags(text));
  if (answer === null || answer === undefined) return null;
  const { cue } = task;
  if (!cue || !text.includes(cue.text)) return task.extract(text);
  const forced = text.slice(text.lastIndexOf(cue.text));
  // The last word of an answer that ran out of tokens may be half a number.
  return task.extract(forcedTokens < cue.tokens ? forced : forced.slice(0, forced.lastIndexOf(" ") + 1));
}

/** A JSON Schema is checked ahead, and a run folder holds all of it. Any other's checks are code, which may have changed. */
export const checksByCode = (task: Task): boolean => task.faultOf !== undefined && task.prepareReply === undefined;

export function rereadSample(
  task: Task,
  sample: StoredSample,
  hasSchema = false,
): StoredSample & { answer: string | null } {
  // Only the samples that eval made have their tokens' lengths. Another program's answers stand as it gave them.
  const isOutdated =
    sample.series.characters !== undefined && ((hasSchema && checksByCode(task)) || sample.rules !== ANSWER_RULES);
  if (!isOutdated && sample.answer !== undefined) return { ...sample, answer: sample.answer };
  const probes = sample.probes.map((interim) =>
    isOutdated
      ? { ...interim, answer: rereadReply(task, { ...interim, forcedTokens: interim.tokens }, false) }
      : interim,
  );
  return { ...sample, answer: rereadReply(task, sample, sample.finish === "finished"), probes };
}

function rereadCandidates(task: Task, { candidates }: LiveRun): LiveRun["candidates"] {
  return candidates.map((one) => {
    const isKept = one.status === "finished" || one.status === "cut-off";
    return isKept ? { ...one, answer: rereadReply(task, one, one.status === "finished") } : one;
  });
}

/** The run with the reply that it chose then, read as today. */
export function asFirstChosen(task: Task, run: LiveRun): LiveRun {
  const candidates = rereadCandidates(task, run);
  const chosen = candidates.find(({ text }) => text === run.text);
  return { ...run, candidates, answer: chosen ? chosen.answer : run.answer };
}

/**
 * The run under today's rules, or undefined where they might lead to another. A strategy sees only which samples have
 * an answer and which agree, so where that is unchanged it would choose the same sample.
 */
export function rereadRun(task: Task, run: LiveRun, comparesText: boolean): LiveRun | undefined {
  const candidates = rereadCandidates(task, run);
  const { rounds, answer } = run;
  if (rounds) return { ...run, candidates, answer: answer && (rereadReply(task, run, true) ?? answer) };
  if (candidates.length === 1 && answer === run.candidates[0]?.answer) {
    const now = candidates[0]?.answer ?? null;
    return { ...run, candidates, answer: now, tally: now === null ? [] : [{ answer: now, count: 1 }] };
  }

  const readings = new Map<string, string>();
  for (const [index, { answer: was }] of run.candidates.entries()) {
    const now = candidates[index]?.answer ?? null;
    if ((was === null) !== (now === null)) return undefined;
    if (was === null || now === null) continue;
    if (!readings.has(was)) readings.set(was, now);
    if (task.key(readings.get(was) as string) !== task.key(now)) return undefined;
  }
  const today = (was: string): string | undefined =>
    readings.get(was) ?? [...readings.values()].find((now) => task.key(now) === task.key(was));
  const tally = run.tally.map((entry) => ({ ...entry, answer: today(entry.answer) ?? entry.answer }));
  const keys = candidates.flatMap((one) => (one.answer === null ? [] : task.key(one.answer)));
  const isRegrouped =
    new Set(tally.map((entry) => task.key(entry.answer))).size < tally.length ||
    tally.some((entry) => keys.filter((key) => key === task.key(entry.answer)).length < entry.count);
  const chosen = answer === null ? null : today(answer);
  return chosen === undefined || (comparesText && isRegrouped)
    ? undefined
    : { ...run, candidates, tally, answer: chosen };
}
