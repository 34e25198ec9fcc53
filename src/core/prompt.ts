export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export const REASONING_EFFORTS = ["low", "medium", "high"] as const;
export type ReasoningEffort = (typeof REASONING_EFFORTS)[number];

export interface Prompt {
  messages: readonly Message[];
  /** Whether a thinking model thinks before it replies. Default: the run's setting, else the model's own habit. */
  thinking?: boolean | undefined;
  /** For a chat template that reads it. Default: the run's setting. */
  reasoningEffort?: ReasoningEffort | undefined;
}

/** Whether a reply has not begun its fenced answer, is inside it, or has closed it. */
export function fenceState({ fence }: Pick<Task, "fence">, reply: string): "none" | "open" | "closed" {
  const fences = fence === undefined ? 0 : reply.split(fence).length - 1;
  return fences === 0 ? "none" : fences % 2 === 1 ? "open" : "closed";
}

/** One question, as a run needs it: how to ask it and how to read a reply. */
export interface Task {
  /** The last user message, without any instruction of ours. */
  question: string;
  /** Asks for reasoning and then the answer. */
  prompt: Prompt;
  /** Asks for the answer alone. */
  directPrompt: Prompt;
  /** Text after which a model writes only its answer, and the most tokens that takes. Absent for long answers. */
  cue?: { text: string; tokens: number } | undefined;
  /** What opens a long answer that follows some reasoning, such as a block of code. */
  fence?: string | undefined;
  /** The reply itself is the answer, so a reply that is cut off still has one. */
  wholeReply?: boolean | undefined;
  extract(reply: string): string | null;
  /** Answers with equal keys vote together. */
  key(answer: string): string;
  /** Awaited before `key` sees an answer, where the key takes work, such as running code. False bars it from voting. */
  prepareKey?: ((answer: string) => Promise<boolean>) | undefined;
}
