import type { TokenExtras, TokenSignals } from "../model.js";

export interface Token {
  text: string;
  signals: TokenSignals;
  id: number | undefined;
  /** Where it begins in its branch's raw text. Set when its extend ends. */
  at?: number;
  alternatives?: TokenExtras["alternatives"];
  /** The hidden states of this token and of those before it on its line, summed. Only the line's last has them. */
  states?: { sum: Float32Array; count: number } | undefined;
}

const NO_EXTRAS: TokenExtras = {};

/** Joining once is cheaper than growing a string by each token, which keeps a link for every one. */
export function textOfAll(tokens: readonly { text: string }[]): string {
  return tokens.map(({ text }) => text).join("");
}

/** Adds a token. States are summed line by line as they come, as a long reply's would not fit in memory. */
export function pushToken(
  tokens: Token[],
  text: string,
  signals: TokenSignals,
  id?: number,
  { state, alternatives }: TokenExtras = NO_EXTRAS,
): Token {
  const token: Token = { text, signals, id, at: undefined };
  if (alternatives) token.alternatives = alternatives;
  if (state) {
    const previous = tokens.at(-1);
    const line = previous?.text.includes("\n") ? undefined : previous?.states;
    if (previous && line) previous.states = undefined;
    const sum = line?.sum ?? new Float32Array(state.length);
    for (let index = 0; index < sum.length; index++) sum[index] = (sum[index] as number) + (state[index] as number);
    token.states = { sum, count: (line?.count ?? 0) + 1 };
  }
  tokens.push(token);
  return token;
}

/** Makes a list of streamed pieces as long as the server's count of tokens, and keeps their text. */
export function recount(pieces: Token[], count: number): void {
  while (pieces.length < count) pieces.push({ text: "", signals: {}, id: undefined });
  const last = pieces[count - 1];
  const rest = pieces.splice(count);
  if (last) last.text += textOfAll(rest);
}

/** Notes where each token begins. The text may have been cut at a stop string. */
export function placeTokens(tokens: readonly Token[], start: number, textLength: number): void {
  let offset = 0;
  for (const token of tokens) {
    token.at = start + Math.min(offset, Math.max(0, textLength - 1));
    offset += token.text.length;
  }
}
