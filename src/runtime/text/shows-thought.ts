/** How a reply shows that its model thinks, where a server does not say. */
import { splitAnyThinking } from "./thinking.js";
import { textOfAll } from "./token.js";

/** The end of text, a stop string and a tool call's markup are counted and not shown. */
const MAX_UNSHOWN_TOKENS = 64;

/** No token of text is shorter than a byte. */
export function hasUnshownTokens(tokens: number, bytes: number): boolean {
  return tokens > bytes + MAX_UNSHOWN_TOKENS;
}

/** The first test spares nearly every reply the second. */
export function opensThought(pieces: readonly { text: string }[]): boolean {
  const first = pieces.find(({ text }) => text.trim() !== "");
  return first !== undefined && /^\s*[<[◁]/.test(first.text) && splitAnyThinking(textOfAll(pieces)).thinking !== "";
}
