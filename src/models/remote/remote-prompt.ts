/** A prompt, with all that its samples can share. */

import { estimateTokens } from "../../runtime/limits/estimate-tokens.js";
import type { Prompt } from "../../runtime/prompt.js";
import { type ThoughtStart, withThought } from "../../runtime/text/thinking.js";
import { digest } from "../../support/digest.js";
import { adaptPrompt, extraNamesIn } from "./adapt-prompt.js";
import { fieldsOf, mergedFields, type RequestFields } from "./fields.js";
import { HttpFailure } from "./http/failure.js";
import { Launcher } from "./launcher.js";
import { type Profile, renderOn } from "./profile.js";
import { SharedWork } from "./shared-work.js";
import { openAiResponses } from "./wire/responses.js";
import type { ChatRoute } from "./wire/route.js";

/** What a chat template may add, and what an image may cost. No token of text is shorter than a byte. */
const MAX_TOKENS_FOR = { template: 96, message: 8, tools: 512, attachment: 8192 };

/** OpenAI and Anthropic cache no shorter prompt. */
const MIN_CACHED_TOKENS = 1024;

/** These would change how many replies come, how long they are or how they are read. */
const OURS = [
  ...["model", "messages", "prompt", "stream", "stream_options", "n", "best_of", "echo", "raw", "stop"],
  ...[
    "input",
    "background",
    "max_output_tokens",
    "max_tokens",
    "max_completion_tokens",
    "n_predict",
    "n_cmpl",
    "truncate",
    "shift",
  ],
];
/** Ollama takes these among its `options`. */
const OLLAMA_OPTIONS = ["presence_penalty", "frequency_penalty", "repeat_penalty", "num_ctx"];

function extraOf({ extraBody = {} }: Prompt, isOllama: boolean): RequestFields {
  const entries = Object.entries(extraBody).filter(([name]) => !OURS.includes(name));
  const options = isOllama ? entries.filter(([name]) => OLLAMA_OPTIONS.includes(name)) : [];
  return mergedFields(Object.fromEntries(entries), options.length > 0 ? { options: Object.fromEntries(options) } : {});
}

function switchesOf({ thinking, reasoningEffort }: Prompt, profile: Profile): RequestFields {
  const { dialect } = profile.kind;
  const hasSwitch = profile.format !== undefined || profile.mayThink;
  if (thinking === false) return hasSwitch ? dialect.thinkingOff : {};
  const [outer, inner] = dialect.effortField?.split(".") ?? [];
  const effort = outer && reasoningEffort && { [outer]: inner ? { [inner]: reasoningEffort } : reasoningEffort };
  return mergedFields(thinking && hasSwitch ? dialect.thinkingOn : {}, effort || {});
}

/** Text, or token ids. */
export type RawPrompt = string | readonly unknown[];

/** A prompt as its server takes it, after what that has refused so far. */
export interface WirePrompt {
  route: ChatRoute;
  adapted: Prompt;
  conversation: RequestFields & { messages: RequestFields[] };
  /** What the caller gave and the server does not get. */
  leftOut: string[];
}

export class RemotePrompt {
  /** The caller's own fields. */
  readonly extra: RequestFields;
  /** The fields that set thinking and its effort. */
  readonly switches: RequestFields;
  /** A raw route parses no tool call, and takes no image. */
  readonly fitsRawRoute: boolean;
  /** Only a raw route shows a thought as the model wrote it, so that it can be cut and continued exactly. */
  readonly startsRaw: boolean;
  readonly thought: ThoughtStart;
  readonly mostTokens: number;
  readonly launcher: Launcher;
  /** The server's count, once it has given one. */
  private counted: number | undefined;
  private readonly hasAttachments: boolean;
  private readonly characters: number;
  private made: { wire: WirePrompt; refusals: number } | undefined;
  private cacheKey: string | undefined;
  private rendering: SharedWork<string> | undefined;

  constructor(
    private readonly profile: Profile,
    readonly prompt: Prompt,
  ) {
    const { messages, tools = [], responseFormat, thinking } = prompt;
    const attachments = messages.reduce((sum, message) => sum + (message.attachments?.length ?? 0), 0);
    const thinks =
      (profile.format !== undefined || (profile.mayThink && profile.observed.thinks)) && thinking !== false;
    this.hasAttachments = attachments > 0;
    this.extra = extraOf(prompt, profile.kind.dialect.protocol === "ollama");
    this.switches = switchesOf(prompt, profile);
    this.fitsRawRoute = profile.raw !== undefined && tools.length === 0 && attachments === 0;
    this.startsRaw = this.fitsRawRoute && thinks && profile.rawShowsThought && !responseFormat;
    this.thought = !thinks ? "none" : !this.startsRaw ? "ahead" : thinking ? "open" : profile.usualThought;

    const structured = [
      ...tools,
      responseFormat?.schema,
      ...messages.flatMap(({ toolCalls, extra }) => [toolCalls, extra]),
    ];
    const texts = [...messages.map(({ content }) => content), ...structured.map((part) => JSON.stringify(part) ?? "")];
    const framing = MAX_TOKENS_FOR.message * messages.length;
    this.characters = texts.reduce((sum, text) => sum + text.length, 2 * framing);
    this.mostTokens =
      texts.reduce((sum, text) => sum + Buffer.byteLength(text), MAX_TOKENS_FOR.template + framing) +
      (tools.length > 0 ? MAX_TOKENS_FOR.tools : 0) +
      attachments * MAX_TOKENS_FOR.attachment;
    const isCacheable = profile.kind.dialect.cache !== false && this.tokens >= MIN_CACHED_TOKENS;
    this.launcher = new Launcher(profile, isCacheable);
  }

  /** Writing to a cache may cost more than not, so it is asked for only where another request will read. */
  get cacheFields(): RequestFields | undefined {
    const { cache } = this.profile.kind.dialect;
    if (!cache || !this.launcher.isShared) return undefined;
    this.cacheKey ??= digest(this.conversation);
    // The caller's own markers may be all that a request can hold.
    const body = extraNamesIn(this.prompt).includes("cache_control") ? undefined : cache.body;
    return { ...body, ...(cache.keyField && { [cache.keyField]: this.cacheKey }) };
  }

  get wire(): WirePrompt {
    const { profile, prompt } = this;
    const { refused } = profile;
    if (this.made?.refusals === refused.count) return this.made.wire;
    const route = refused.hasChatFor(prompt) ? openAiResponses : profile.chat;
    const adapted = adaptPrompt(prompt, profile);
    // A tool's message repeats the name of its call.
    const named = prompt.messages.some(({ role, name }) => name && role !== "tool") ? ["name"] : [];
    const leftOut = [...named, ...extraNamesIn(prompt)].filter(
      (name) => refused.hasInMessages(name) || route.messageFields?.includes(name) === false,
    );
    if (prompt.responseFormat && refused.has("response_format", prompt.responseFormat)) leftOut.push("response_format");
    this.made = {
      wire: { route, adapted, conversation: route.conversation(adapted), leftOut },
      refusals: refused.count,
    };
    return this.made.wire;
  }

  get conversation(): WirePrompt["conversation"] {
    return this.wire.conversation;
  }

  get tokens(): number {
    return this.counted ?? estimateTokens(this.characters) + this.profile.observed.addedPromptTokens;
  }

  /** The most that it can be billed. */
  get bound(): number {
    return this.counted ?? this.mostTokens + this.profile.observed.addedPromptTokens;
  }

  count(tokens: number): void {
    this.counted = tokens;
    if (!this.hasAttachments) this.profile.observed.notePrompt(estimateTokens(this.characters), tokens);
  }

  /** What a raw route is sent: the prompt as the model reads it, ending as `thought` says, and the reply so far. */
  async rawWith(written: string, signal: AbortSignal): Promise<RawPrompt> {
    const { server, kind, model } = this.profile;
    this.rendering ??= new SharedWork((stop) => this.render(stop));
    const prompt = (await this.rendering.get(signal)) + written;
    if (!kind.dialect.rawTokens) return prompt;
    const { tokens } = fieldsOf(await server.post("/tokenize", { model, prompt, add_special_tokens: false }, signal));
    if (Array.isArray(tokens)) return tokens;
    const fix = 'Give its dialect "rawTokens": false.';
    throw new HttpFailure(502, `${server.upstream.address.shown} did not tokenise a prompt when asked. ${fix}`);
  }

  private async render(signal: AbortSignal): Promise<string> {
    const { server, raw, kind, model, format, offIsUnmarked } = this.profile;
    const chat = mergedFields(kind.dialect.body, this.switches, this.extra, this.conversation, { model });
    const text = await renderOn(server, raw as NonNullable<typeof raw>, chat, signal);
    return format && !(offIsUnmarked && this.thought === "none") ? withThought(text, format, this.thought) : text;
  }
}
