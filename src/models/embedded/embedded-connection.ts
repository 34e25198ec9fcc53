import { isBuiltIn } from "../../runtime/built-in.js";
import type { Connection, ModelTraits, Sequence } from "../../runtime/model.js";
import type { Prompt } from "../../runtime/prompt.js";
import { InputError } from "../../support/errors.js";
import { EmbeddedSequence, type PendingText, type SequenceHost } from "./embedded-sequence.js";
import type { ModelInfo, SampledToken } from "./engine/protocol.js";
import type { EngineClient, EngineLoop, LoopConnection } from "./engine-loop.js";
import type { Loaded } from "./launch.js";
import { ReplyPlan } from "./reply-plan.js";

/** No tokeniser packs text this densely, so a longer prompt is refused without being tokenised. */
const MAX_CHARACTERS_PER_TOKEN = 24;

function promptTooLong(size: string, info: ModelInfo): InputError {
  const fix = info.contextLength < info.trainedContextLength ? "raise --cache-tokens" : "use a longer-context model";
  const problem = `The prompt has ${size}, but the context holds ${info.contextLength} tokens, reply included. Shorten it`;
  return new InputError("prompt-too-long", `${problem} or ${fix}.`, { publicMessage: `${problem}.` });
}

/** The prompt with a stand-in for its last message, if all before that is built-in text. Nothing of a user's is left. */
function builtInPrompt({ messages, thinking, reasoningEffort, date }: Prompt): Prompt | undefined {
  const earlier = messages.slice(0, -1).map(({ role, content }) => ({ role, content }));
  if (earlier.length === 0 || !earlier.every(({ content }) => isBuiltIn(content))) return undefined;
  return { messages: [...earlier, { role: "user", content: "?" }], thinking, reasoningEffort, date };
}

/** One question on the embedded engine. */
export class EmbeddedConnection implements Connection, LoopConnection {
  readonly traits: ModelTraits;
  readonly usage = { promptTokens: 0, cachedTokens: 0 };
  readonly question: number;
  deaths = 0;
  failure: { reason: unknown } | undefined;
  private readonly sequences = new Map<number, EmbeddedSequence>();
  private readonly host: SequenceHost;

  constructor(
    private readonly loaded: Pick<Loaded, "info" | "template" | "traits">,
    private readonly loop: EngineLoop,
    private readonly onClose: () => void,
  ) {
    this.traits = loaded.traits;
    this.question = loop.join(this);
    this.host = {
      question: this.question,
      contextLength: loaded.info.contextLength,
      usage: this.usage,
      register: (sequence) => {
        const id = loop.nextId();
        this.sequences.set(id, sequence);
        return id;
      },
      forget: (sequence) => this.sequences.delete(sequence.id),
      send: (command) => loop.send(command),
    };
  }

  open(prompt: Prompt): Sequence {
    const { info, template } = this.loaded;
    if (prompt.messages.some(({ attachments }) => attachments?.length)) {
      const fix = "Leave out images, audio and files, or use a remote model that takes them.";
      throw new InputError("bad-question", `The embedded model reads text only. ${fix}`);
    }
    const texts = prompt.messages.flatMap(({ content, toolCalls = [] }) => [
      content,
      ...toolCalls.map((call) => call.arguments),
    ]);
    const characters = texts.reduce((sum, text) => sum + text.length, JSON.stringify(prompt.tools)?.length ?? 0);
    if (characters > info.contextLength * MAX_CHARACTERS_PER_TOKEN) {
      throw promptTooLong(`${characters} characters`, info);
    }
    const rendered = template.render(prompt);
    const plan = new ReplyPlan(prompt, rendered, template.thinking);
    const standIn = builtInPrompt(prompt);
    const builtIn = standIn && { parts: template.render(standIn).parts };
    return new EmbeddedSequence(this.host, { parts: rendered.parts, isPrompt: true, billed: false, builtIn }, plan);
  }

  advance(): Promise<void> {
    return this.failure ? Promise.reject(this.failure.reason) : this.loop.advance(this);
  }

  close(): void {
    for (const sequence of [...this.sequences.values()]) sequence.release();
    if (this.loop.leave(this)) this.onClose();
  }

  async prepare(engine: EngineClient): Promise<void> {
    const starting = [...this.sequences.values()].filter((sequence) => sequence.needsStart);
    const inputs = new Set(starting.flatMap((sequence) => sequence.inputs).filter((input) => !input.tokens));
    const tokenise = async (input: PendingText): Promise<void> => {
      const tokens = await engine.call("tokenise", { parts: input.parts, isPrompt: input.isPrompt });
      const { info } = this.loaded;
      if (input.isPrompt && tokens.length >= info.contextLength) throw promptTooLong(`${tokens.length} tokens`, info);
      if (input.isPrompt && tokens.length === 0) {
        throw new InputError("bad-model", "The model's chat template made an empty prompt. Use another GGUF.");
      }
      const { builtIn } = input;
      if (builtIn) builtIn.tokens = await engine.call("tokenise", { parts: builtIn.parts, isPrompt: true });
      input.tokens = tokens;
    };
    const tokeniseReading = async (sequence: EmbeddedSequence): Promise<void> => {
      const reading = sequence.untokenisedReading;
      if (!reading) return;
      const { info, template } = this.loaded;
      const tokens = await engine.call("tokenise", { parts: template.plainParts(reading.text), isPrompt: false });
      sequence.setGiven(reading.ends ? [...tokens, info.eosToken] : tokens);
    };
    await Promise.all([...[...inputs].map(tokenise), ...starting.map(tokeniseReading)]);
    if (starting.some((sequence) => sequence.needsHiddenStates)) await engine.call("openHiddenStates", null);
    if (starting.some((sequence) => sequence.needsLens)) await engine.call("openLens", null);
    for (const sequence of starting) if (sequence.isReady) sequence.start();
  }

  receive(sampled: SampledToken): void {
    this.sequences.get(sampled.branch)?.receive(sampled);
  }

  engineLost(): void {
    this.deaths++;
    for (const sequence of this.sequences.values()) sequence.engineLost();
  }
}
