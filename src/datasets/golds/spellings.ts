import type { AnswerFormat } from "../../answers/answer-type.js";
import { type Gold, goldsOf } from "./gold.js";
import { literalIn } from "./literal.js";

/** What an answer is compared with: each gold answer, and one that is a list of texts as a reply would write it too. */
export function spellingsOf(gold: Gold, format?: AnswerFormat): string[] {
  const isStructured = format?.type === "code" || (format?.type === "json" && !format.guessed);
  return goldsOf(gold).flatMap((text) => {
    const value = isStructured ? undefined : literalIn(text);
    const items = value?.kind === "list" ? value.items : [];
    const texts = items.flatMap((item) => (item.kind === "quoted" ? item.text : []));
    return texts.length > 0 && texts.length === items.length ? [text, texts.join(", ")] : text;
  });
}
