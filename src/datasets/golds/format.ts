import type { AnswerFormat } from "../../answers/answer-type.js";
import { formatOfGold, goldAnswer } from "../../answers/gold.js";
import { type Gold, goldsOf } from "./gold.js";

/** The format that a question's gold answers imply. Unlike ones, such as 12 and "a dozen", imply only a short answer. */
export function formatOfGolds(gold: Gold): AnswerFormat {
  const formats = goldsOf(gold).map((one) => formatOfGold(goldAnswer(one)));
  const shared = new Set(formats.map(({ type }) => type)).size === 1 ? formats[0] : undefined;
  return { ...(shared ?? { type: "text" }), guessed: true };
}
