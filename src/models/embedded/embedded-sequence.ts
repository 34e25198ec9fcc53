import type { GenerateListener, GenerateRequest, GenerationEnd, Sequence } from "../../runtime/model.js";
import { ReplyScanner } from "../../runtime/text/reply-scanner.js";
import type { ThoughtStart } from "../../runtime/text/thinking.js";
import type { Command, SampledToken, Start } from "./engine/protocol.js";
import { unpackState } from "./packed-state.js";
import type { ReplyPlan } from "./reply-plan.js";
import { decodeWhole } from "./utf8.js";

/** Text that is not tokens yet. Forks share the object, so it is tokenised and billed once. */
export interface Input {
  parts: string[];
  isPrompt: boolean;
  billed: boolean;
  /** A fork holds it too, so nothing more can be joined to it. */
  shared?: boolean;
  tokens?: number[];
}

export interface SequenceHost {
  question: number;
  contextLength: number;
  usage: { promptTokens: number; cachedTokens: number };
  register(track: EmbeddedSequence): number;
  forget(track: EmbeddedSequence): void;
  send(command: Command): void;
}

interface Generation {
  request: GenerateRequest;
  listener: GenerateListener;
  scanner: ReplyScanner;
  /** Begins at the last seam, `carried` characters before the first new one. */
  text: string;
  carried: number;
  /** Places where the tokens and the text can both be cut. */
  seams: { tokens: number; text: number }[];
  /** The engine process that is running knows of it. */
  started: boolean;
}

const AT_SEAM = { tokens: 0, text: "" };

/** A branch's tokens live here, in the host, so the engine can lose or evict anything and be told again. */
export class EmbeddedSequence implements Sequence {
  readonly id: number;
  readonly thought: ThoughtStart;
  inputs: Input[];
  read: readonly number[] = [];
  private tokens: number[] = [];
  /** All the text after the prompt. */
  private written = "";
  /** Bytes of a character that the next token will finish. */
  private unfinished = "";
  /** The tokens since the last one that ended on a whole character, and the whole characters in them. */
  private sinceSeam = AT_SEAM;
  private generation: Generation | undefined;

  constructor(
    private readonly host: SequenceHost,
    private readonly prompt: Input,
    private readonly plan: ReplyPlan,
  ) {
    this.thought = plan.thought;
    this.id = host.register(this);
    this.inputs = [prompt];
  }

  get needsStart(): boolean {
    return this.generation?.started === false;
  }

  /** A reader may have given it more text while the last was being tokenised. */
  get isReady(): boolean {
    return this.needsStart && !this.unread && this.inputs.every(({ tokens }) => tokens);
  }

  get needsLens(): boolean {
    return this.generation?.request.measures?.lens !== undefined;
  }

  get needsStates(): boolean {
    return this.generation?.request.measures?.layers !== undefined;
  }

  /** The text that it is to take instead of drawing, while that is not tokens yet. */
  get unread(): GenerateRequest["reading"] {
    return this.generation?.request.given ? undefined : this.generation?.request.reading;
  }

  take(given: readonly number[]): void {
    if (this.generation) this.generation.request = { ...this.generation.request, given };
  }

  generate(request: GenerateRequest, listener: GenerateListener): void {
    const { text } = this.sinceSeam;
    const scanner = new ReplyScanner(request);
    this.generation = { request, listener, scanner, text, carried: text.length, seams: [], started: false };
  }

  halt(): number {
    if (this.generation?.started) this.host.send({ type: "pause", branch: this.id });
    this.generation = undefined;
    return 0;
  }

  /** No token is shorter than a byte. */
  promptBound(): number {
    const unbilled = [...new Set([this.prompt, ...this.inputs])].filter(({ billed }) => !billed);
    return unbilled.reduce(
      (sum, { parts, tokens }) => sum + (tokens?.length ?? Buffer.byteLength(parts.join("")) + 1),
      0,
    );
  }

  append(text: string, billed = false): void {
    if (text === "") return;
    if (!billed) this.written += text;
    if (this.unfinished !== "") this.rewind(this.tokens.length - this.sinceSeam.tokens, this.sinceSeam.text);
    const last = this.inputs.at(-1);
    // Text that is appended piece by piece is tokenised as one.
    const joins = last !== undefined && !last.isPrompt && !last.tokens && !last.shared && last.billed === billed;
    const input = { parts: [joins ? last.parts.join("") + text : text], isPrompt: false, billed };
    this.inputs = [...(joins ? this.inputs.slice(0, -1) : this.inputs), input];
  }

  withoutCalls(reply: string): string {
    return this.plan.withoutCalls(reply);
  }

  fork(): Sequence {
    for (const input of this.inputs) input.shared = true;
    const fork = new EmbeddedSequence(this.host, this.prompt, this.plan);
    const { inputs, unfinished, sinceSeam, read, written } = this;
    Object.assign(fork, { tokens: [...this.tokens], inputs, unfinished, sinceSeam, read, written });
    this.host.send({ type: "fork", branch: fork.id, from: this.id });
    return fork;
  }

  release(): void {
    this.generation = undefined;
    this.host.send({ type: "release", branch: this.id });
    this.host.forget(this);
  }

  /** Tells the engine to start or resume the generation. All inputs must have their tokens. */
  start(): void {
    const generation = this.generation as Generation;
    for (const input of this.inputs) {
      const tokens = input.tokens as number[];
      this.tokens = this.tokens.concat(tokens);
      this.read = [...this.read, tokens.length];
      if (!input.isPrompt) this.bill(input);
    }
    this.inputs = [];
    if (this.isFull(generation)) {
      this.end({ finish: "length" });
      return;
    }
    const { request, scanner, seams } = generation;
    if (seams.length === 0) seams.push({ tokens: this.tokens.length - this.sinceSeam.tokens, text: 0 });
    generation.started = true;
    const start: Start = {
      type: "start",
      branch: this.id,
      question: this.host.question,
      tokens: this.tokens,
      promptLength: (this.prompt.tokens as number[]).length,
      sampling: request.sampling,
      seed: request.seed,
      position: request.position + scanner.tokens,
      measures: request.measures,
      given: request.given,
      readsAhead: request.reading !== undefined,
      constraint: this.plan.constraintFor(request, seams[0]?.tokens ?? 0),
    };
    this.host.send(start);
  }

  engineLost(): void {
    if (this.generation) this.generation.started = false;
  }

  receive({ token, bytes, endsText, reused, signals, state }: SampledToken): void {
    const { generation } = this;
    if (!generation) return;
    this.bill(this.prompt, reused);
    const { text, rest } = decodeWhole(this.unfinished + bytes);
    this.unfinished = rest;
    generation.text += text;
    this.written += text;
    // The end-of-text token is left off, so that text can still be appended to the reply.
    if (!endsText) this.tokens.push(token);
    if (rest === "") generation.seams.push({ tokens: this.tokens.length, text: generation.text.length });
    const since = this.sinceSeam;
    this.sinceSeam = rest === "" ? AT_SEAM : { tokens: since.tokens + Number(!endsText), text: since.text + text };
    const full = this.isFull(generation);
    const { scanner, request } = generation;
    const scanned = scanner.push(text, endsText);
    const isRead = request.reading !== undefined && scanner.tokens === request.given?.length;
    const ending = scanned ?? (isRead ? { finish: "step" } : full ? { finish: "length" } : undefined);
    generation.listener.token(text, signals, token, state === undefined ? undefined : { state: unpackState(state) });
    if (ending) this.end(ending);
  }

  private isFull({ request }: Generation): boolean {
    return this.tokens.length >= this.host.contextLength - (request.contextMargin ?? 0);
  }

  private end(ending: GenerationEnd): void {
    const { generation } = this;
    if (!generation) return;
    this.halt();
    if (ending.finish === "stop") {
      const kept = generation.carried + ending.textLength;
      const seam = generation.seams.findLast(({ text }) => text <= kept) as Generation["seams"][number];
      this.written = this.written.slice(0, this.written.length - (generation.text.length - kept));
      this.rewind(seam.tokens, generation.text.slice(seam.text, kept));
    }
    const toolCalls = ending.finish === "end" || ending.finish === "stop" ? this.plan.callsIn(this.written) : undefined;
    generation.listener.end(toolCalls ? { ...ending, toolCalls } : ending);
  }

  /** Goes back to a seam and puts back `text`, which was charged when it was generated. */
  private rewind(tokens: number, text: string): void {
    this.tokens.length = tokens;
    this.unfinished = "";
    this.sinceSeam = AT_SEAM;
    this.append(text, true);
  }

  private bill(input: Input, reused = 0): void {
    if (input.billed) return;
    const { length } = input.tokens as number[];
    input.billed = true;
    this.host.usage.promptTokens += length;
    this.host.usage.cachedTokens += Math.min(length, reused);
  }
}
