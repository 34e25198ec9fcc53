/** Why an extend ended. */
export type Finish =
  /** The model ended its text. */
  | "end"
  /** It wrote one of `stop`. */
  | "stop"
  /** It reached `maxTokens`, the limit for one sample, or the end of the context. */
  | "length"
  /** `until` returned true. */
  | "until"
  /** It closed its thought, and `thoughtOnly` was set. */
  | "thought"
  /** It ended a step, and `stepEnd` was set. */
  | "step"
  /** Its server failed, and retries did not help. The sample is lost. */
  | "failed"
  /** The question's cap on tokens, or on cost, left no more. */
  | "token-limit"
  /** The question's time is up, or nearly: what is left is for forced answers. */
  | "time-limit"
  | "released";

/** Later releases may add kinds of event; ignore those you do not know. */
export type ProgressEvent =
  /** The weights of the repository `model` are about to be downloaded. `bytes` is what the cache lacks of them. */
  | { type: "fetch"; model: string; bytes: number }
  /** Bytes of one model file. */
  | { type: "download"; file: string; done: number; total: number }
  /** `wait` means that another process is fetching or converting the same model. */
  | { type: "convert"; stage: "convert" | "wait"; done: number; total: number }
  | { type: "load"; model: string }
  /** The model is ready and the strategy begins. */
  | { type: "start"; strategy: string; seed: number }
  /** A stage of a cascade begins. They count from 1. */
  | { type: "cascade"; stage: number; model: string; strategy: string }
  | { type: "extend"; branch: number }
  /** The new branch begins with all that `from` holds. */
  | { type: "fork"; branch: number; from: number }
  /** The strategy has let the branch go: it has finished, or is dropped. */
  | { type: "release"; branch: number }
  /** A stream broke, and the extend starts over: its tokens so far are charged and discarded. */
  | { type: "restart"; branch: number }
  /** One generated token, and the run's total so far. The text is raw: it includes thinking and stop strings. */
  | { type: "token"; branch: number; text: string; generatedTokens: number }
  | { type: "segment"; branch: number; finish: Finish; tokens: number };
