import type { Ballot, Decision } from "./ballot.js";

export interface ToolCall {
  /** Absent until a server or `serve` gives it one. */
  id?: string | undefined;
  name: string;
  /** JSON text, as the model wrote it. */
  arguments: string;
  /** Its other fields in OpenAI's chat format, such as Gemini's `extra_content`. A server gets them back as they are. */
  extra?: Record<string, unknown> | undefined;
}

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  /** Of an assistant message. */
  toolCalls?: readonly ToolCall[] | undefined;
  /** Of a tool message: the call that it answers. */
  toolCallId?: string | undefined;
  name?: string | undefined;
  /** Content parts other than text, such as images, in OpenAI's shape. Only a remote model takes them. */
  attachments?: readonly Record<string, unknown>[] | undefined;
  /** Its other fields in OpenAI's chat format, such as `reasoning_content`. A server gets them as they are. */
  extra?: Record<string, unknown> | undefined;
}

export type JsonSchema = Record<string, unknown>;

export interface Tool {
  name: string;
  description?: string | undefined;
  parameters?: JsonSchema | undefined;
  strict?: boolean | undefined;
}

export type ToolChoice = "auto" | "none" | "required" | { name: string };

/** The reply, after any thinking, is one JSON value: one that fits `schema`, or else any object. */
export interface ResponseFormat {
  schema?: JsonSchema | undefined;
  name?: string | undefined;
  strict?: boolean | undefined;
}

export const REASONING_EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type ReasoningEffort = (typeof REASONING_EFFORTS)[number];

export interface Prompt {
  messages: readonly Message[];
  /** Whether a thinking model thinks before it replies. Default: the run's setting, else the model's own habit. */
  thinking?: boolean | undefined;
  /** For a chat template that reads it. Default: the run's setting. */
  reasoningEffort?: ReasoningEffort | undefined;
  /** For an embedded model whose chat template writes the date. Default: now. */
  date?: Date | undefined;
  tools?: readonly Tool[] | undefined;
  /** Default: `auto`. */
  toolChoice?: ToolChoice | undefined;
  /** False allows one call a reply. */
  parallelToolCalls?: boolean | undefined;
  responseFormat?: ResponseFormat | undefined;
  /** Each of these ends the reply, as the end of text would. */
  stop?: readonly string[] | undefined;
  /** More fields for a remote model's request, sent as they are. */
  extraBody?: Record<string, unknown> | undefined;
  /** Its reply answers the run's question again, and so is held to the question's choices. */
  answersAgain?: boolean | undefined;
}

const FIXED_DATE = new Date(2026, 11, 31);

/** Evaluations, training and verifiers give a model the same date on any day, so that their results repeat. */
export function onFixedDate<Dated extends Pick<Prompt, "date">>(settings: Dated): Dated {
  return { ...settings, date: FIXED_DATE };
}

/** What a caller may ask of every reply to a question. */
export type ReplySettings = Pick<
  Prompt,
  "tools" | "toolChoice" | "parallelToolCalls" | "responseFormat" | "stop" | "extraBody"
>;

/** Whether a reply has not begun its fenced answer, is inside it, or has closed it. */
export function fenceState({ fence }: Pick<Task, "fence">, reply: string): "none" | "open" | "closed" {
  const fences = fence === undefined ? 0 : reply.split(fence).length - 1;
  return fences === 0 ? "none" : fences % 2 === 1 ? "open" : "closed";
}

export const ANSWER_CUE = "The answer is:";

/** The answers that there are to choose from. */
export interface Labels {
  choices: readonly string[];
  /** The text of each option, by its letter. */
  options?: Record<string, string> | undefined;
}

/** The answers that a reply may end on, for a model that can be held to them. */
export interface Choosing extends Labels {
  /** What states an answer. */
  cue: string;
}

/** What a model wrote, without its thinking. */
export interface Reply {
  text: string;
  toolCalls?: readonly ToolCall[] | undefined;
}

/** What there is to check in a reply. */
export type TaskKind = "maths" | "choice" | "text" | "code";

/** One question, as a run needs it: how to ask it and how to read a reply. */
export interface Task {
  /** The last user message, without any instruction of ours. */
  question: string;
  /** The messages before it, again without ours. */
  earlier?: readonly Message[] | undefined;
  /** Default: text. */
  kind?: TaskKind | undefined;
  /** A program could work its answer out. */
  calculable?: boolean | undefined;
  /** The user's own wording for correction prompts, by name. */
  prompts?: Readonly<Record<string, string | undefined>> | undefined;
  /** Asks for reasoning and then the answer. */
  prompt: Prompt;
  /** Asks for the answer alone. */
  directPrompt: Prompt;
  /** Text after which a model writes only its answer, and the most tokens that takes. Absent for long answers. */
  cue?: { text: string; tokens: number } | undefined;
  /** A second cue, with a part of the first one's tokens, for a model that follows the first with a calculation. */
  resultCue?: Task["cue"];
  choosing?: Choosing | undefined;
  /** Present where one of these follows the cue, so that their probabilities can be read. */
  labels?: Labels | undefined;
  /** What opens a long answer that follows some reasoning, such as a block of code. */
  fence?: string | undefined;
  /** The reply itself is the answer, so a reply that is cut off still has one. */
  wholeReply?: boolean | undefined;
  /** A reply's text goes back to a client as it was written: untrimmed, and apart from any refusal. */
  verbatim?: boolean | undefined;
  /** Whether a reply's text states no answer that another could match. Absent where an answer was asked for. */
  isProse?: ((reply: string) => boolean) | undefined;
  /** How many answers there are to choose from, where they are listed. */
  choiceCount?: number | undefined;
  /** What ends a step of reasoning. Default: a blank line. */
  stepEnd?: string | undefined;
  extract(reply: string): string | null;
  /** The answer of a reply that calls tools; null where the calls are not allowed ones. */
  extractCalls?: ((calls: readonly ToolCall[]) => string | null) | undefined;
  /** Awaited, with the token clock stopped, before a reply is read: a schema is checked on another thread. */
  prepareReply?: ((reply: Reply) => Promise<void>) | undefined;
  /** How a whole reply fails its schema, in words that a model can repair it by. */
  faultOf?: ((reply: Reply) => string | undefined) | undefined;
  /** Answers with equal keys vote together. */
  key(answer: string): string;
  /** Where the heaviest answer does not simply win. `shareOf` turns a weight into a confidence. */
  decide?: ((ballots: readonly Ballot[], shareOf: (weight: number) => number | null) => Decision | null) | undefined;
  /** Awaited before `key` sees an answer, where the key takes work, such as running code. False bars it from voting. */
  prepareKey?: ((answer: string) => Promise<boolean>) | undefined;
}
