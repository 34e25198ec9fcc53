/** Reads solutions through a backbone. Solutions that begin alike share what has been read, and its cache. */

import type { Connection, Sequence } from "../../runtime/model.js";
import { onFixedDate } from "../../runtime/prompt.js";
import { Reader } from "../../runtime/text/reader.js";
import { InputError } from "../../support/errors.js";
import { PrefixCache } from "../prefix-cache.js";
import { type Backbone, isOwnStyle, promptFor, stateLengthOf } from "./backbone.js";
import type { CachedText } from "./feature-cache.js";
import { type StepSums, sumsOf } from "./pooling.js";
import { REVIEW_STEP_END, VERDICT_CUE } from "./review-prompt.js";

interface ReadStep {
  /** Holds the solution up to here, and is only ever forked. */
  sequence: Sequence;
  sums: StepSums;
}

/** Step numbers and calculator notes say which dataset a step is from, and nothing about whether it is right. */
function withoutDatasetMarkup(step: string): string {
  return step.replace(/^Step \d+:\s*/, "").replace(/<<[^<>\n]{0,200}>>/g, "") || step;
}

export class StepReader {
  private readonly reader: Reader;
  private readonly roots = new Map<string, Sequence>();
  private readonly prefixes = new PrefixCache<ReadStep>();

  constructor(
    private readonly connection: Connection,
    private readonly backbone: Backbone,
  ) {
    this.reader = new Reader(connection);
  }

  takeTokens(): number {
    return this.reader.takeTokens();
  }

  /** Outside a review, the last step of a finished solution is followed by the end of text, as when it was written. */
  async read({ question, steps, delimiter }: CachedText, finished: boolean): Promise<StepSums[]> {
    // A word takes a token or more. Reading up to the context's end to learn the same could take minutes.
    const words = steps.reduce((sum, step) => sum + step.split(/\s+/).length, 0);
    if (words > (this.connection.traits.contextTokens ?? words)) throw this.tooLong();
    const { prompt: style } = this.backbone;
    const root = this.roots.get(question) ?? this.connection.open(onFixedDate(promptFor(question, style)));
    this.roots.set(question, root);
    const ends = (index: number): boolean => finished && index === steps.length - 1 && style !== "review";
    const stepEnd = style === "review" ? REVIEW_STEP_END : delimiter;
    const texts = steps.map(
      (step, index) => (isOwnStyle(style) ? step : withoutDatasetMarkup(step)) + (ends(index) ? "" : stepEnd),
    );
    const keys = texts.map((text, index) => `${Number(ends(index))}${text}`);
    const read = await this.prefixes.along(question, keys, (index, before) =>
      this.readStep(before?.sequence ?? root, texts[index] as string, ends(index)),
    );
    return read.map(({ sums }) => sums);
  }

  close(reason?: unknown): void {
    this.reader.close(reason);
  }

  private tooLong(): InputError {
    const { contextTokens } = this.connection.traits;
    const problem = `The solution is longer than the ${contextTokens} tokens that ${this.backbone.model} can read.`;
    return new InputError("prompt-too-long", `${problem} Shorten it, or use a backbone with a longer context.`);
  }

  private async readStep(parent: Sequence, text: string, ends: boolean): Promise<ReadStep> {
    const sequence = parent.fork();
    const sums = await this.sumsOver(sequence, text, ends);
    if (this.backbone.prompt !== "review") return { sequence, sums };
    // A token comes with the state before it, so one more is read for the state at the cue's end.
    const aside = sequence.fork();
    const verdict = await this.sumsOver(aside, VERDICT_CUE, true);
    aside.release();
    const both = new Float32Array(2 * sums.length);
    both.set(sums);
    both.set(verdict, sums.length);
    return { sequence, sums: both };
  }

  private async sumsOver(sequence: Sequence, text: string, ends: boolean): Promise<StepSums> {
    const { layers, prompt } = this.backbone;
    // The other styles' features include logprobs, which take every layer.
    const tokens = await this.reader.read(sequence, text, { layers, statesOnly: prompt === "review" }, ends);
    if (!tokens) throw this.tooLong();

    return sumsOf({ tokens }, stateLengthOf(this.backbone));
  }
}
