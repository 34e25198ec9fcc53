/** The prompts of the correction methods. Each is a template that the user can replace. */

import type { Task, TaskKind } from "../../runtime/prompt.js";
import { InputError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import { quote, suggestion } from "../../support/suggest.js";

const MAX_TEMPLATE_LENGTH = 100_000;

interface Focus {
  /** Where replies of this kind tend to go wrong. */
  faults: string;
  /** What a check question should test. */
  checks: string;
  /** What a new reply must hold. */
  whole: string;
}

const FOCUS: Record<TaskKind, Focus> = {
  maths: {
    faults: "Redo each calculation, and see whether the solution uses every given quantity and finds what was asked.",
    checks: 'one calculation, with its numbers, as "What is 14 * 3 + 5?" does',
    whole: "Solve the problem again from the start",
  },
  choice: {
    faults: "Set the chosen option against each of the others, and see whether one of them fits the question better.",
    checks: 'one claim for or against an option, as "What are ladders used for?" does',
    whole: "Choose among the options again",
  },
  text: {
    faults: "Test each name, date and claim, and see whether it answers the very thing that was asked.",
    checks: 'one fact, with full names, as "What year did Verdi write Aida?" does',
    whole: "Answer the question again",
  },
  code: {
    faults: "Trace the code on an example and on an edge case, and compare what it returns with the specification.",
    checks: 'one operation or library call, as "What does max([]) do in Python?" does',
    whole: "Write the whole code again",
  },
};

// The question comes first, so that every prompt about it shares that prefix in the cache.
const SHOWN = "Question:\n{question}\n\nProposed reply:\n{draft}\n\n";
const VERDICT = 'Then, on a line of its own, write "Verdict:" and one word: right or wrong.';

const templatesFor = ({ faults, checks, whole }: Focus) =>
  ({
    critique: `${SHOWN}Look for mistakes in this reply. ${faults} Name what you find in two or three sentences.`,
    feedback: `${SHOWN}Check this reply. ${faults} Say what you find in two or three sentences. ${VERDICT}`,
    verdict: `${SHOWN}Is the final answer of this reply right? Think in a sentence or two. ${VERDICT}`,
    plan: `${SHOWN}Write up to {count} short questions that would test this reply, one on each line. Each must stand on its own and ask about ${checks}.`,
    check: "Answer briefly: {check}",
    lesson: `${SHOWN}This reply was rejected. {notes}\nIn one or two sentences, say what probably went wrong and what the next attempt should do instead.`,
    program: `${SHOWN}{notes}Do not trust this reply. Write a short Python program that works out the answer from the numbers in the question and prints it. It must read no input. Give only the program, in a fenced block.`,
    diagnose: `${SHOWN}Running this code gave:\n{notes}\n\nIn two or three sentences, say which part of the code is at fault and how to mend it.`,
    query: `${SHOWN}Write up to {count} search queries that would find evidence for or against this reply, one on each line, and nothing else.`,
    weigh: `${SHOWN}Evidence:\n{notes}\n\nIn a sentence or two, say whether the evidence goes against the reply. Unless it does, the reply counts as right. ${VERDICT}`,
    revise: `Here is a check of your reply:\n{notes}\n\n${whole}, and mend any real mistake that the check shows. {form}`,
    retry: "{question}\n\nNotes from earlier attempts:\n{notes}",
  }) as const;

export type PromptName = keyof ReturnType<typeof templatesFor>;
export type Prompts = Partial<Record<PromptName, string | undefined>>;

const ALWAYS = ["question", "draft", "answer"] as const;
type Extra = "notes" | "count" | "check";
export type Extras = Partial<Record<Extra, string | number>>;

const USUAL = templatesFor(FOCUS.text);
const PLACE = /\{([a-z_]+)\}/g;
/** Short names in braces, such as {x}, are text, and so are the arguments of LaTeX's commands. */
const LIKE_A_PLACE = /(?<!\\[a-z]{1,20}(?:\{\w{1,40}\})?)\{( ?[a-z_]{4,} ?)\}/gi;
const placesIn = (template: string): string[] => [...template.matchAll(PLACE)].map(([, name]) => name as string);

/** One pass, so that braces in a question or a reply stay text. */
export function worded(task: Task, name: PromptName, values: Record<(typeof ALWAYS)[number], string> & Extras): string {
  const template = task.prompts?.[name] ?? templatesFor(FOCUS[task.kind ?? "text"])[name];
  const form = task.cue ? `End with "${task.cue.text}" and your answer.` : "Keep to the same form as before.";
  const known = new Map(Object.entries({ ...values, form }));
  return template.replace(PLACE, (place, key: string) => String(known.get(key) ?? place));
}

/** Every template in force, so that stored work is not mixed with that of other prompts. */
export const allWording = (prompts: Prompts = {}): Prompts[] =>
  Object.values(FOCUS).map((focus) => ({
    ...templatesFor(focus),
    ...pick(prompts, Object.keys(USUAL) as PromptName[]),
  }));

/** A slip in a name would otherwise reach the model as it is, or change nothing. */
export function checkPrompts(prompts: Record<string, unknown>): Prompts {
  const bad = (message: string): InputError => new InputError("bad-option", message);
  const names = Object.keys(USUAL);
  for (const [name, template] of Object.entries(prompts)) {
    if (!names.includes(name)) throw bad(`There is no prompt ${quote(name)}. ${suggestion(name, names)}`);
    if (template === undefined) continue;
    if (typeof template !== "string" || template.trim() === "" || template.length > MAX_TEMPLATE_LENGTH) {
      throw bad(`The prompt ${name} must be a text of 1 to ${MAX_TEMPLATE_LENGTH} characters.`);
    }
    const allowed = [...new Set([...ALWAYS, ...placesIn(USUAL[name as PromptName])])];
    const stray = [...template.matchAll(LIKE_A_PLACE)]
      .map(([, place]) => place as string)
      .find((place) => !allowed.includes(place));
    if (stray) throw bad(`The prompt ${name} has no place {${stray}}. It has {${allowed.join("}, {")}}.`);
  }
  return prompts;
}
