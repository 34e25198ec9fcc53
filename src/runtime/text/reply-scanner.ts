import type { GenerateRequest, GenerationEnd } from "../model.js";

/** Follows one generation token by token and says when, and why, it is over. */
export class ReplyScanner {
  private readonly request: GenerateRequest;
  private readonly longestStop: number;
  /** The end of the text so far: all that a stop string could still begin in. */
  private tail = "";
  private length = 0;
  /** Where the first character other than white space is. */
  private firstWord = Number.POSITIVE_INFINITY;
  tokens = 0;

  constructor(request: GenerateRequest) {
    this.request = request;
    this.longestStop = Math.max(0, request.stepEnd?.length ?? 0, ...request.stop.map((stop) => stop.length));
  }

  /** A token that both completes a stop string and reaches the limit counts as a stop. */
  push(text: string, endsText: boolean): GenerationEnd | undefined {
    this.tokens++;
    if (endsText) return { finish: "end" };
    const window = this.tail + text;
    const windowStart = this.length - this.tail.length;
    const word = this.firstWord > this.length ? text.search(/\S/) : -1;
    if (word >= 0) this.firstWord = this.length + word;
    this.length += text.length;
    this.tail = window.slice(Math.max(0, window.length - this.longestStop));

    let first: { stopString: string; textLength: number } | undefined;
    for (const stopString of this.request.stop) {
      const found = window.indexOf(stopString);
      if (found >= 0 && (first === undefined || windowStart + found < first.textLength)) {
        first = { stopString, textLength: windowStart + found };
      }
    }
    if (first) return { finish: "stop", ...first };
    const { stepEnd } = this.request;
    if (stepEnd !== undefined && window.includes(stepEnd, this.firstWord - windowStart)) return { finish: "step" };
    return this.tokens >= this.request.maxTokens ? { finish: "length" } : undefined;
  }
}
