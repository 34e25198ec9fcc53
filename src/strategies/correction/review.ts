/** One round of correction: what a method may ask and run, each step noted in the trace. */

import { type Branch, CRITIC, type ExtendOptions, type Run } from "../../runtime/branch.js";
import { isLimitReached } from "../../runtime/limits/account.js";
import type { Prompt } from "../../runtime/prompt.js";
import type { Candidate, Outcome, Round, RoundStep } from "../../runtime/result.js";
import type { ToolName } from "../../runtime/tools.js";
import { messageOf, ThinkfoldError, UpstreamError } from "../../support/errors.js";
import { forceAnswer } from "../force.js";
import { isHeldBack, isLost } from "../sampler.js";
import { weightFrom, weightWarnings } from "../search/verifier-weight.js";
import { type CheckVerdict, readList, readVerdict, statesAnswer } from "./reading.js";
import { type Extras, type PromptName, worded } from "./wording.js";

/** Ends a round with the earlier answer standing. Its message completes a warning. */
export class Unusable extends Error {
  constructor(
    message: string,
    readonly ending: Exclude<Round["ending"], "revised" | "accepted"> = "kept",
  ) {
    super(message);
  }
}

export type Draft = Pick<Outcome, "answer" | "text">;

interface Asking extends Extras {
  /** Started for the model where it can go on from there, which keeps a small one to the form. */
  opening?: string;
  stop?: string[];
  /** With the conversation's images but none of its text, and by the generator. */
  fresh?: boolean;
  /** A share of the limit for one sample. A remark that runs longer has lost its way. */
  share?: number;
}

const VERDICT_CUE = "\nVerdict (right or wrong):";
const VERDICT_TOKENS = 8;
/** Fewer than most text has, so that a prompt which passes will fit. */
const CHARACTERS_A_TOKEN = 3;

export const NOTHING_FOUND = "the search found nothing";
const LIMITED = (): Unusable => new Unusable("a limit left no room to finish", "limited");

function checkWhole(branch: Branch): void {
  if (isLost(branch)) throw new Unusable("a request failed", "failed");
  if (isHeldBack(branch)) throw LIMITED();
}

export class Review {
  readonly steps: RoundStep[] = [];
  /** The new replies that were begun, usable or not. */
  readonly candidates: Candidate[] = [];
  private readonly base: ExtendOptions;

  constructor(
    readonly run: Run,
    readonly draft: Draft,
    temperature: number | undefined,
  ) {
    this.base = temperature === undefined ? {} : { sampling: { temperature } };
  }

  /** What the critic writes to one of the prompts. */
  async ask(name: PromptName, asking: Asking = {}): Promise<string> {
    const text = await this.remark(name, asking);
    if (text === "") throw new Unusable(`the reply to the ${name} prompt was empty`);
    return text;
  }

  /** The same, for a prompt that ends in a verdict. A critic that gives none is given the start of that line. */
  async judge(name: PromptName, asking: Asking = {}): Promise<{ verdict: CheckVerdict; text: string }> {
    const text = await this.remark(name, asking, async (branch) => {
      if (readVerdict(branch.text) || !this.run.on(CRITIC).offers("continuation")) return;
      if (branch.thoughtEnd !== undefined) branch.append(branch.thoughtEnd);
      branch.append(VERDICT_CUE);
      await branch.extend({ maxTokens: VERDICT_TOKENS, stepEnd: "\n", sampling: { temperature: 0 } });
    });
    const verdict = readVerdict(text);
    if (!verdict) throw new Unusable("the critique gave no verdict that could be read");
    return { verdict, text };
  }

  async tool(name: ToolName, input: string): Promise<string> {
    const text = await this.run.tool(name, input).catch((error: unknown) => {
      if (isLimitReached(error)) throw LIMITED();
      const isOutage =
        error instanceof UpstreamError || (error instanceof ThinkfoldError && error.code === "sandbox-failed");
      throw isOutage ? new Unusable(`${name} failed (${messageOf(error)})`, "failed") : error;
    });
    this.steps.push({ name, text, tokens: 0 });
    return text;
  }

  /** For each query that the critic writes, the passages found, best first. */
  async search(count: number): Promise<string[][]> {
    const written = await this.ask("query", { count, opening: "1.", stop: [`\n${count + 1}.`, "\n\n"], share: 1 / 4 });
    const queries = readList(written).slice(0, count);
    if (queries.length === 0) throw new Unusable("no search query could be read");
    const found: string[][] = [];
    for (const query of queries) found.push((await this.tool("search", query)).split("\n").filter(Boolean));
    return found;
  }

  /** The score of a reply's weakest step. Undefined where the verifier has too little weight to decide. */
  async score(reply: string): Promise<number | undefined> {
    const scores = await this.run.score(reply).catch((error: unknown) => {
      throw isLimitReached(error) ? LIMITED() : error;
    });
    const score = scores.length === 0 ? 0 : Math.min(...scores);
    const [warning] = weightWarnings(weightFrom([scores.familiarity]));
    this.steps.push({ name: "verifier", text: warning ?? score.toFixed(3), tokens: 0 });
    return warning ? undefined : score;
  }

  /** A new reply from the generator, which sees its draft and then the notes. */
  revise(notes: string): Promise<Candidate> {
    const turns = [
      { role: "assistant", content: this.shownDraft },
      { role: "user", content: this.word("revise", { notes }) },
    ] as const;
    return this.answerAgain("revise", [...this.run.task.prompt.messages, ...turns]);
  }

  /** A new reply from the generator, which sees the notes but no draft. */
  retry(notes: string): Promise<Candidate> {
    const { messages } = this.run.task.prompt;
    const at = messages.findLastIndex(({ role }) => role === "user");
    const renewed = messages.map((message, index) =>
      index === at ? { ...message, content: this.word("retry", { notes }, message.content) } : message,
    );
    return this.answerAgain("retry", renewed);
  }

  /** A reply that calls a tool may have no text. */
  private get shownDraft(): string {
    return this.draft.text.trim() || (this.draft.answer ?? "(no reply)");
  }

  private word(name: PromptName, extras: Extras, question = this.run.task.question): string {
    const { notes, count, check } = extras;
    const shown = { question, draft: this.shownDraft, answer: this.draft.answer ?? "(none)" };
    return worded(this.run.task, name, { ...shown, notes, count, check });
  }

  private open(prompt: Prompt, writer: Run): Branch {
    const { contextTokens } = writer.room();
    const characters = prompt.messages.reduce((sum, { content }) => sum + content.length, 0);
    if (characters / CHARACTERS_A_TOKEN > contextTokens) throw new Unusable("its prompt might not fit the context");
    return writer.open(prompt);
  }

  private async remark(name: PromptName, asking: Asking, finish?: (branch: Branch) => Promise<void>): Promise<string> {
    const { opening, stop, fresh, share = 1 / 2 } = asking;
    const { earlier = [], prompt } = this.run.task;
    const writer = fresh ? this.run : this.run.on(CRITIC);
    const users = prompt.messages.filter(({ role }) => role === "user");
    const attachments = (fresh ? users : users.slice(-1)).flatMap((message) => message.attachments ?? []);
    const asked = {
      role: "user",
      content: this.word(name, asking),
      ...(attachments.length > 0 && { attachments }),
    } as const;
    const messages = fresh ? [asked] : [...earlier, asked];
    const branch = this.open({ messages, ...(opening !== undefined && { thinking: false }) }, writer);
    // Its place is taken now, so that steps which run at once keep their order.
    const step: RoundStep = { name, text: "", tokens: 0 };
    this.steps.push(step);
    const opens = opening !== undefined && writer.offers("continuation") && branch.thoughtEnd === undefined;
    if (opens) branch.append(opening);
    const maxTokens = Math.ceil(share * writer.room().sampleTokens);
    await branch.extend({ ...this.base, maxTokens, stop: opens ? stop : undefined });
    if (!isLost(branch) && !isHeldBack(branch)) await finish?.(branch);
    Object.assign(step, { text: branch.text.trim(), tokens: branch.tokens });
    const onlyThought = step.text === "" && branch.last?.finish === "length";
    branch.release();
    checkWhole(branch);
    if (onlyThought && branch.tokens > 0) {
      throw new Unusable(`the critic was still thinking about the ${name} prompt at its share of --max-tokens`);
    }
    return step.text === opening?.trim() ? "" : step.text;
  }

  /** An answer that was stated gives way only to another that is. */
  private merelyMentions(text: string, answer: string): boolean {
    const { draft, run } = this;
    if (!run.task.cue || draft.answer === null || run.task.key(answer) === run.task.key(draft.answer)) return false;
    return statesAnswer(run.task, draft.text, draft.answer) && !statesAnswer(run.task, text, answer);
  }

  private async answerAgain(name: PromptName, messages: Prompt["messages"]): Promise<Candidate> {
    const { task } = this.run;
    const branch = this.open({ ...task.prompt, messages, answersAgain: true }, this.run);
    const { finish } = await branch.extend(this.base);
    // Half a revision that a cap cut short is no match for a whole draft, so only the sample's own limit is answered.
    if (finish === "length" || (finish === "end" && branch.thoughtEnd !== undefined)) {
      await forceAnswer(this.run, branch, task.cue ? { sampling: { temperature: 0 } } : this.base);
    }
    const candidate = branch.candidate();
    branch.release();
    this.steps.push({ name, text: candidate.text, tokens: candidate.tokens });
    if (candidate.tokens > 0) this.candidates.push(candidate);
    checkWhole(branch);
    if (candidate.answer === null || this.merelyMentions(candidate.text, candidate.answer)) {
      throw new Unusable("the revision gave no answer");
    }
    if (!task.cue && candidate.status === "cut-off" && this.draft.answer !== null) {
      throw new Unusable("the revision was cut off");
    }
    return candidate;
  }
}
