import type { GenerateListener, GenerateRequest, GenerationEnd, Sequence } from "../../runtime/model.js";
import { ReplyScanner } from "../../runtime/text/reply-scanner.js";
import type { ThoughtStart } from "../../runtime/text/thinking.js";
import type { Command, SampledToken, Start } from "./engine/protocol.js";
import { unpackState } from "./packed-state.js";
import type { ReplyPlan } from "./reply-plan.js";
import { decodeWhole } from "./utf8.js";

/** Text that is not tokens yet. Forks share the object, so it is tokenised and billed once. */
export interface PendingText {
  parts: string[];
  isPrompt: boolean;
  billed: boolean;
  /** Shared with a fork, so appended text cannot be merged into it. */
  shared?: boolean;
  tokens?: number[];
  /** Of a prompt: see `Start.builtInTokens`. */
  builtIn?: { parts: string[]; tokens?: number[] } | undefined;
}

export interface SequenceHost {
  question: number;
  contextLength: number;
  usage: { promptTokens: number; cachedTokens: number };
  register(sequence: EmbeddedSequence): number;
  forget(sequence: EmbeddedSequence): void;
  send(command: Command): void;
}

interface Generation {
  request: GenerateRequest;
  listener: GenerateListener;
  scanner: ReplyScanner;
  /** The text since the last character boundary before this generation. Its first `carried` characters are older. */
  text: string;
  carried: number;
  /** Where a token ends on a whole character: offsets into the tokens and into `text`. A stop string rewinds to one. */
  boundaries: { tokens: number; text: number }[];
  /** The current engine process has been sent its `start` command. */
  started: boolean;
}

const AT_BOUNDARY = { tokens: 0, text: "" };

/** A branch's tokens live here, in the host, so the engine can lose or evict anything and be told again. */
export class EmbeddedSequence implements Sequence {
  readonly id: number;
  readonly thought: ThoughtStart;
  inputs: PendingText[];
  read: readonly number[] = [];
  private tokens: number[] = [];
  /** All the text after the prompt. */
  private written = "";
  /** Bytes of a character that the next token will finish. */
  private unfinished = "";
  /** The tokens since the last one that ended on a whole character, and the whole characters in them. */
  private sinceBoundary = AT_BOUNDARY;
  private generation: Generation | undefined;

  constructor(
    private readonly host: SequenceHost,
    private readonly prompt: PendingText,
    private readonly plan: ReplyPlan,
  ) {
    this.thought = plan.thought;
    this.id = host.register(this);
    this.inputs = [prompt];
  }

  get needsStart(): boolean {
    return this.generation?.started === false;
  }

  /** False if more text arrived while the last was being tokenised. */
  get isReady(): boolean {
    return this.needsStart && !this.untokenisedReading && this.inputs.every(({ tokens }) => tokens);
  }

  get needsLens(): boolean {
    return this.generation?.request.measures?.lens !== undefined;
  }

  get needsHiddenStates(): boolean {
    return this.generation?.request.measures?.layers !== undefined;
  }

  /** Text to be scored instead of sampled, until `setGiven` supplies its tokens. */
  get untokenisedReading(): GenerateRequest["reading"] {
    return this.generation?.request.given ? undefined : this.generation?.request.reading;
  }

  setGiven(given: readonly number[]): void {
    if (this.generation) this.generation.request = { ...this.generation.request, given };
  }

  generate(request: GenerateRequest, listener: GenerateListener): void {
    const { text } = this.sinceBoundary;
    const scanner = new ReplyScanner(request);
    this.generation = { request, listener, scanner, text, carried: text.length, boundaries: [], started: false };
  }

  halt(): number {
    if (this.generation?.started) this.host.send({ type: "pause", branch: this.id });
    this.generation = undefined;
    return 0;
  }

  /** The most prompt tokens still to be billed. Untokenised text counts a token for each byte. */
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
    if (this.unfinished !== "") this.rewind(this.tokens.length - this.sinceBoundary.tokens, this.sinceBoundary.text);
    const last = this.inputs.at(-1);
    // Text that is appended piece by piece is tokenised as one.
    const joins = last !== undefined && !last.isPrompt && !last.tokens && !last.shared && last.billed === billed;
    const input = { parts: [joins ? last.parts.join("") + text : text], isPrompt: false, billed };
    this.inputs = [...(joins ? this.inputs.slice(0, -1) : this.inputs), input];
  }

  appendToken(id: number): void {
    this.inputs = [...this.inputs, { parts: [], isPrompt: false, billed: false, tokens: [id] }];
  }

  withoutCalls(reply: string): string {
    return this.plan.withoutCalls(reply);
  }

  fork(): Sequence {
    for (const input of this.inputs) input.shared = true;
    const fork = new EmbeddedSequence(this.host, this.prompt, this.plan);
    const { inputs, unfinished, sinceBoundary, read, written } = this;
    Object.assign(fork, { tokens: [...this.tokens], inputs, unfinished, sinceBoundary, read, written });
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
    const { request, scanner, boundaries } = generation;
    if (boundaries.length === 0) boundaries.push({ tokens: this.tokens.length - this.sinceBoundary.tokens, text: 0 });
    generation.started = true;
    const start: Start = {
      type: "start",
      branch: this.id,
      question: this.host.question,
      tokens: this.tokens,
      promptLength: (this.prompt.tokens as number[]).length,
      builtInTokens: this.prompt.builtIn?.tokens,
      sampling: request.sampling,
      seed: request.seed,
      position: request.position + scanner.tokens,
      measures: request.measures,
      given: request.given,
      prefillsGiven: request.reading !== undefined,
      constraint: this.plan.constraintFor(request, boundaries[0]?.tokens ?? 0),
    };
    this.host.send(start);
  }

  engineLost(): void {
    if (this.generation) this.generation.started = false;
  }

  receive({ token, bytes, isEog, reused, signals, state, alternatives }: SampledToken): void {
    const { generation } = this;
    if (!generation) return;
    this.bill(this.prompt, reused);
    const { text, rest } = decodeWhole(this.unfinished + bytes);
    this.unfinished = rest;
    generation.text += text;
    this.written += text;
    // The end-of-generation token is left off, so that text can still be appended to the reply.
    if (!isEog) this.tokens.push(token);
    if (rest === "") generation.boundaries.push({ tokens: this.tokens.length, text: generation.text.length });
    const since = this.sinceBoundary;
    this.sinceBoundary = rest === "" ? AT_BOUNDARY : { tokens: since.tokens + Number(!isEog), text: since.text + text };
    const full = this.isFull(generation);
    const { scanner, request } = generation;
    const scanned = scanner.push(text, isEog);
    const isRead = request.reading !== undefined && scanner.tokens === request.given?.length;
    const ending = scanned ?? (isRead ? { finish: "step" } : full ? { finish: "length" } : undefined);
    const extras = { state: state === undefined ? undefined : unpackState(state), alternatives };
    generation.listener.token(text, signals, token, extras);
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
      const boundary = generation.boundaries.findLast(({ text }) => text <= kept) as Generation["boundaries"][number];
      this.written = this.written.slice(0, this.written.length - (generation.text.length - kept));
      this.rewind(boundary.tokens, generation.text.slice(boundary.text, kept));
    }
    const toolCalls = ending.finish === "end" || ending.finish === "stop" ? this.plan.callsIn(this.written) : undefined;
    generation.listener.end(toolCalls ? { ...ending, toolCalls } : ending);
  }

  /** Truncates to `tokens` and appends `text`, unbilled because it was paid for when it was generated. */
  private rewind(tokens: number, text: string): void {
    this.tokens.length = tokens;
    this.unfinished = "";
    this.sinceBoundary = AT_BOUNDARY;
    this.append(text, true);
  }

  private bill(input: PendingText, reused = 0): void {
    if (input.billed) return;
    const { length } = input.tokens as number[];
    input.billed = true;
    this.host.usage.promptTokens += length;
    this.host.usage.cachedTokens += Math.min(length, reused);
  }
}
