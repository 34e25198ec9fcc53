import {
  type Connection,
  type GenerateListener,
  type GenerateRequest,
  type Model,
  type ModelTraits,
  type Sequence,
  SIGNALS,
  type TokenSignals,
} from "../runtime/model.js";
import type { Message, Prompt, ToolCall } from "../runtime/prompt.js";
import { ReplyScanner } from "../runtime/text/reply-scanner.js";
import { CHANNELS, THINK_TAGS, type ThoughtStart } from "../runtime/text/thinking.js";

/** Text, cut into one token a word; the tokens themselves with their signals; or tool calls, one token each. */
export type ScriptedReply =
  string | readonly (string | ({ text: string } & TokenSignals))[] | { text?: string; toolCalls: readonly ToolCall[] };

export interface ScriptContext {
  messages: readonly Message[];
  /** Those messages, with any tools and response format. */
  prompt: Prompt;
  /** What the branch holds already. The script is asked for a new sample, and again after appended text. */
  text: string;
  /** Counts this question's samples from 0, in the order in which they first generate. */
  sample: number;
}

/** A list gives sample i the reply i, going round; after appended text it ends at once. A function decides freely. */
export type Script = readonly ScriptedReply[] | ((context: ScriptContext) => ScriptedReply);

export interface ScriptedOptions {
  /** Makes it a thinking model: with `<think>` tags that the model or its template opens, or with gpt-oss's channels. */
  thinking?: "model" | "template" | "channels";
}

type Token = { text: string; call?: ToolCall } & TokenSignals;

function tokensOf(reply: ScriptedReply): Token[] {
  if (typeof reply === "object" && "toolCalls" in reply) {
    return [...tokensOf(reply.text ?? ""), ...reply.toolCalls.map((call) => ({ text: "", call }))];
  }
  const pieces = typeof reply === "string" ? (reply.match(/\s*\S+|\s+/g) ?? []) : reply;
  return pieces.map((piece) => (typeof piece === "string" ? { text: piece } : piece));
}

interface Stage {
  sequences: Set<ScriptedSequence>;
  usage: Connection["usage"];
  nextSample(): number;
  reply(context: ScriptContext, isNew: boolean): ScriptedReply;
}

class ScriptedSequence implements Sequence {
  private text = "";
  private calls: readonly ToolCall[] = [];
  private sample: number | undefined;
  /** The rest of the reply; undefined when the script must be asked. */
  private coming: Token[] | undefined;
  private generation: { scanner: ReplyScanner; listener: GenerateListener; start: number } | undefined;

  constructor(
    private readonly stage: Stage,
    private readonly prompt: Prompt,
    readonly thought: ThoughtStart,
    public read: Sequence["read"],
  ) {
    stage.sequences.add(this);
  }

  generate(request: GenerateRequest, listener: GenerateListener): void {
    const isNew = this.sample === undefined;
    this.sample ??= this.stage.nextSample();
    const context = { messages: this.prompt.messages, prompt: this.prompt, text: this.text, sample: this.sample };
    this.coming ??= tokensOf(this.stage.reply(context, isNew));
    this.generation = { scanner: new ReplyScanner(request), listener, start: this.text.length };
  }

  /** True if it made a token. */
  step(): boolean {
    if (!this.generation) return false;
    const { scanner, listener, start } = this.generation;
    const token = this.coming?.shift();
    const { text, call, ...signals }: Token = token ?? { text: "" };
    if (call) this.calls = [...this.calls, call];
    this.text += text;
    const ending = scanner.push(text, token === undefined);
    listener.token(text, signals);
    if (ending?.finish === "stop") this.text = this.text.slice(0, start + ending.textLength);
    if (ending) {
      this.halt();
      listener.end(this.calls.length > 0 ? { ...ending, toolCalls: this.calls } : ending);
    }
    return true;
  }

  halt(): number {
    this.generation = undefined;
    return 0;
  }

  /** Its prompt was billed when it was opened, and the first request pays for it. */
  promptBound(): number {
    return this.read.reduce((sum, tokens) => sum + tokens, 0);
  }

  append(text: string): void {
    this.text += text;
    this.coming = undefined;
    this.calls = [];
    const { length } = tokensOf(text);
    this.stage.usage.promptTokens += length;
    this.read = [...this.read, length];
  }

  fork(): Sequence {
    const { text, calls, sample, coming } = this;
    const fork = new ScriptedSequence(this.stage, this.prompt, this.thought, this.read);
    return Object.assign(fork, { text, calls, sample, coming: coming && [...coming] });
  }

  release(): void {
    this.stage.sequences.delete(this);
  }
}

/** A model for tests that replies from a script. The end of a reply costs one token, as on a real model. */
export class ScriptedModel implements Model {
  /** Every token it has made, over all questions. */
  generatedTokens = 0;
  private readonly stages = new Set<Stage>();

  constructor(
    private readonly script: Script,
    private readonly options: ScriptedOptions = {},
  ) {}

  /** Branches that have not been released. */
  get openBranches(): number {
    return [...this.stages].reduce((sum, stage) => sum + stage.sequences.size, 0);
  }

  async connect(): Promise<Connection> {
    const { script, options } = this;
    let samples = 0;
    const stage: Stage = {
      sequences: new Set(),
      usage: { promptTokens: 0, cachedTokens: 0 },
      nextSample: () => samples++,
      reply: (context, isNew) => {
        if (typeof script === "function") return script(context);
        return isNew ? (script[context.sample % script.length] ?? "") : "";
      },
    };
    const traits: ModelTraits = {
      name: "the scripted model",
      sampling: {},
      thinking: options.thinking && (options.thinking === "channels" ? CHANNELS : THINK_TAGS),
      signals: SIGNALS,
      warnings: [],
    };
    this.stages.add(stage);
    return {
      traits,
      usage: stage.usage,
      open: (prompt) => {
        const tokens = prompt.messages.reduce((sum, { content }) => sum + tokensOf(content).length, 0);
        stage.usage.promptTokens += tokens;
        const thinks = options.thinking !== undefined && prompt.thinking !== false;
        const thought = thinks ? (options.thinking === "template" ? "open" : "ahead") : "none";
        return new ScriptedSequence(stage, prompt, thought, [tokens]);
      },
      advance: async () => {
        for (const sequence of stage.sequences) if (sequence.step()) this.generatedTokens++;
      },
      close: () => void this.stages.delete(stage),
    };
  }
}
