export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface Prompt {
  messages: readonly Message[];
  /** Whether a thinking model thinks before it replies. Default: the run's setting, else the model's own habit. */
  thinking?: boolean | undefined;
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
  extract(reply: string): string | null;
  /** Answers with equal keys vote together. */
  key(answer: string): string;
}
