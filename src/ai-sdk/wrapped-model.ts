/** A language model of the AI SDK's as one of ours, for the length of one call. */
import type { LanguageModelV3, SharedV3Warning } from "@ai-sdk/provider";
import { isOpenEnded } from "../runtime/limits/open-ended.js";
import { type Connection, type GenerateRequest, type Model, type ModelTraits, SIGNALS } from "../runtime/model.js";
import type { Prompt } from "../runtime/prompt.js";
import type { Queue } from "../support/queue.js";
import { deriveSeed } from "../support/random.js";
import type { SdkCall } from "./call.js";
import { toPrompt } from "./messages.js";
import type { SdkReply } from "./reply.js";
import { checkFinished, streamedReply } from "./sample-call.js";
import type { Send } from "./stream.js";
import { type CallListener, WrappedConnection } from "./wrapped-sequence.js";

/** A run needs a number. This one, which nobody would ask for, stands for the provider's own. */
const OWN_TEMPERATURE = 1 + Number.EPSILON;

export interface WrappedSettings {
  /** Its settings go to every sample, but for those that a strategy decides. */
  call: SdkCall;
  streams: boolean;
  /** Some servers refuse a seed, so samples get theirs only where the caller gave one. */
  seeded: boolean;
  queue: Queue;
  onPart?: Send | undefined;
}

function traitsOf({ provider, modelId }: LanguageModelV3): ModelTraits {
  const why = "The AI SDK has no means for that: give its server's baseUrl to the thinkfold provider.";
  return {
    name: `${modelId} of ${provider}`,
    sampling: { temperature: OWN_TEMPERATURE },
    signals: [],
    continues: false,
    lacks: Object.fromEntries([...SIGNALS, "continuation"].map((ability) => [ability, why])),
    billsEachRequest: true,
    writesCache: true,
    warnings: [],
  };
}

export class WrappedModel implements Model {
  /** Every call that came to its end. */
  readonly replies: SdkReply[] = [];

  constructor(
    private readonly model: LanguageModelV3,
    private readonly settings: WrappedSettings,
  ) {}

  /** The provider's, each once. */
  get warnings(): SharedV3Warning[] {
    const all = this.replies.flatMap(({ warnings }) => warnings);
    return [...new Map(all.map((warning) => [JSON.stringify(warning), warning])).values()];
  }

  async connect(): Promise<Connection> {
    return new WrappedConnection(traitsOf(this.model), (...call) => this.send(...call));
  }

  private send(prompt: Prompt, request: GenerateRequest, signal: AbortSignal, listener: CallListener): Promise<void> {
    const { streams, queue, onPart } = this.settings;
    const call = { ...this.callFor(prompt, request), abortSignal: signal };
    const onEachPart: Send = (part) => {
      listener.part(part);
      onPart?.(part);
    };
    return queue.run(async () => {
      listener.sent();
      const reply = await (streams ? streamedReply(this.model, call, onEachPart) : this.model.doGenerate(call));
      listener.replied(reply);
      checkFinished(reply, streams);
      this.replies.push(reply);
    }, signal);
  }

  /** A judge's prompt has no tools and no response format, whatever the caller's has. */
  private callFor(prompt: Prompt, { sampling, maxTokens, stop, seed, position }: GenerateRequest): SdkCall {
    const { call, seeded } = this.settings;
    const { thinkfold: _ours, ...providerOptions } = call.providerOptions ?? {};
    return {
      ...call,
      prompt: toPrompt(prompt.messages),
      tools: prompt.tools && call.tools,
      toolChoice: prompt.tools && call.toolChoice,
      responseFormat: prompt.responseFormat && call.responseFormat,
      stopSequences: stop.length > 0 ? [...stop] : undefined,
      maxOutputTokens: isOpenEnded(maxTokens) ? undefined : maxTokens,
      temperature: sampling.temperature === OWN_TEMPERATURE ? undefined : sampling.temperature,
      topP: sampling.topP === 1 ? call.topP : sampling.topP,
      topK: sampling.topK === 0 ? call.topK : sampling.topK,
      seed: seeded ? deriveSeed(seed, position) % 2 ** 31 : undefined,
      providerOptions: call.providerOptions && providerOptions,
    };
  }
}
