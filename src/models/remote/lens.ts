/**
 * A server shows neither its model's layers nor its whole distribution. A local copy of the model reads what the
 * server wrote, and measures those as if it had written it. Another quantisation or template gives other numbers,
 * so the scores are labelled approximate.
 */

import type { ConnectOptions, Measures, Model, Sequence } from "../../runtime/model.js";
import { Reader } from "../../runtime/text/reader.js";
import { InputError } from "../../support/errors.js";
import type { RemotePrompt } from "./remote-prompt.js";
import { LENS_SIGNALS } from "./traits.js";
import type { WireReply } from "./wire/reply.js";

export const APPROXIMATE = "The scores are approximate: the lens model read them, not the model that wrote.";

export function needsLens(measures: Measures | undefined): boolean {
  return measures?.lens !== undefined || (measures?.named?.some((name) => LENS_SIGNALS.includes(name)) ?? false);
}

/** One question's use of the local copy, which is loaded only if the question needs it. */
export class RemoteLens {
  private opening: Promise<Reader> | undefined;
  private closing: AbortController | undefined;
  /** Samples fork one sequence, so that the prompt is read once. */
  private readonly roots = new Map<RemotePrompt, Sequence>();

  constructor(
    private readonly model: Model,
    private readonly onEvent: ConnectOptions["onEvent"],
  ) {}

  open(): Promise<Reader> {
    this.closing ??= new AbortController();
    const { model, onEvent, closing } = this;
    this.opening ??= model.connect({ signal: closing.signal, onEvent }).then((connection) => new Reader(connection));
    return this.opening;
  }

  /** Gives each piece of the reply the signals of its place. */
  async measure(prompt: RemotePrompt, written: string, reply: WireReply, ends: boolean, lens: Measures["lens"]) {
    const reader = await this.open();
    const { connection } = reader;
    const root = this.roots.get(prompt) ?? connection.open(prompt.prompt);
    this.roots.set(prompt, root);
    const sequence = root.fork();
    // The copy's template may have opened the thought that the server's text opens again.
    const opening = sequence.thought === "open" ? (connection.traits.thinking?.opening ?? "") : "";
    const unopened = (text: string): string => (text.startsWith(opening) ? text.slice(opening.length) : text);
    sequence.append(unopened(written));
    const text = written === "" ? unopened(reply.text) : reply.text;
    const tokens = await reader.read(sequence, text, { lens }, ends);
    sequence.release();
    if (!tokens) {
      const { name, contextTokens } = connection.traits;
      const message = `The lens model ${name} reads ${contextTokens} tokens at most, and the prompt is longer. Shorten it.`;
      throw new InputError("prompt-too-long", message);
    }
    const { pieces } = reply;
    for (const [index, piece] of pieces.entries()) {
      // The two tokenise alike, but for a seam here and there.
      const { logprob: _, ...measured } = tokens[Math.floor((index * tokens.length) / pieces.length)]?.signals ?? {};
      piece.signals = { ...measured, ...piece.signals };
    }
  }

  close(): void {
    this.closing?.abort();
    this.opening?.then(
      (reader) => reader.close(),
      () => {},
    );
  }
}
