import type { Connection, ModelTraits, Sequence } from "../../runtime/model.js";
import type { Prompt } from "../../runtime/prompt.js";
import { InputError } from "../../support/errors.js";
import { EmbeddedSequence, type Input, type SequenceHost } from "./embedded-sequence.js";
import type { ModelInfo, SampledToken } from "./engine/protocol.js";
import type { EngineProcess } from "./engine-process.js";
import type { Loaded } from "./launch.js";
import { ReplyPlan } from "./reply-plan.js";
import type { Stepper } from "./stepper.js";

/** No tokeniser packs text this densely, so a longer prompt is refused without being tokenised. */
const MAX_CHARACTERS_PER_TOKEN = 24;

function promptTooLong(size: string, info: ModelInfo): InputError {
  const fix = info.contextLength < info.trainedContextLength ? "raise --cache-tokens" : "use a longer-context model";
  return new InputError(
    "prompt-too-long",
    `The prompt has ${size}, but the context holds ${info.contextLength} tokens, reply included. Shorten it or ${fix}.`,
  );
}

/** One question on the embedded engine. */
export class EmbeddedConnection implements Connection {
  readonly traits: ModelTraits;
  readonly usage = { promptTokens: 0, cachedTokens: 0 };
  readonly question: number;
  /** How many engine deaths this question has lived through. */
  deaths = 0;
  failure: { reason: unknown } | undefined;
  private readonly tracks = new Map<number, EmbeddedSequence>();
  private readonly host: SequenceHost;

  constructor(
    private readonly loaded: Pick<Loaded, "info" | "template" | "traits">,
    private readonly stepper: Stepper,
    private readonly onClose: () => void,
  ) {
    this.traits = loaded.traits;
    this.question = stepper.join(this);
    this.host = {
      question: this.question,
      contextLength: loaded.info.contextLength,
      usage: this.usage,
      register: (track) => {
        const id = stepper.nextId();
        this.tracks.set(id, track);
        return id;
      },
      forget: (track) => this.tracks.delete(track.id),
      send: (command) => stepper.send(command),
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
    return new EmbeddedSequence(this.host, { parts: rendered.parts, isPrompt: true, billed: false }, plan);
  }

  advance(): Promise<void> {
    return this.failure ? Promise.reject(this.failure.reason) : this.stepper.advance(this);
  }

  close(): void {
    for (const track of [...this.tracks.values()]) track.release();
    if (this.stepper.leave(this)) this.onClose();
  }

  /** Tokenises new text and starts the generations that the engine does not know of. */
  async prepare(engine: Pick<EngineProcess, "call">): Promise<void> {
    const starting = [...this.tracks.values()].filter((track) => track.needsStart);
    const inputs = new Set(starting.flatMap((track) => track.inputs).filter((input) => !input.tokens));
    const tokenise = async (input: Input): Promise<void> => {
      const tokens = await engine.call("tokenise", { parts: input.parts, startsText: input.isPrompt });
      const { info } = this.loaded;
      if (input.isPrompt && tokens.length >= info.contextLength) throw promptTooLong(`${tokens.length} tokens`, info);
      if (input.isPrompt && tokens.length === 0) {
        throw new InputError("bad-model", "The model's chat template made an empty prompt. Use another GGUF.");
      }
      input.tokens = tokens;
    };
    const tokeniseReading = async (track: EmbeddedSequence): Promise<void> => {
      const { unread } = track;
      if (!unread) return;
      const { info, template } = this.loaded;
      const tokens = await engine.call("tokenise", { parts: template.plainParts(unread.text), startsText: false });
      track.take(unread.ends ? [...tokens, info.endToken] : tokens);
    };
    await Promise.all([...[...inputs].map(tokenise), ...starting.map(tokeniseReading)]);
    if (starting.some((track) => track.needsStates)) await engine.call("openStates", null);
    if (starting.some((track) => track.needsLens)) await engine.call("openLens", null);
    for (const track of starting) if (track.isReady) track.start();
  }

  receive(sampled: SampledToken): void {
    this.tracks.get(sampled.branch)?.receive(sampled);
  }

  engineLost(): void {
    this.deaths++;
    for (const track of this.tracks.values()) track.engineLost();
  }
}
