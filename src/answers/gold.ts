import { parseJson } from "../support/json-value.js";
import type { AnswerFormat } from "./answer-type.js";
import { lastBox } from "./extractors/boxes.js";
import { letterSet } from "./extractors/choice.js";
import { fencedBlocks } from "./extractors/code.js";
import { shortAnswer, withoutDelimiters } from "./extractors/short.js";
import { findStatements } from "./extractors/statements.js";
import { MAX_MATH_LENGTH } from "./math/normalize.js";
import { hasProse } from "./math/tokens.js";
import { readAnswer, readValue } from "./reading/read.js";
import { plainText, typedForm } from "./reading/spelling.js";

/** The answer inside a gold field, which may be a whole worked solution. */
export function goldAnswer(gold: string, format?: AnswerFormat): string {
  if (format?.type === "code" || format?.type === "json") return fencedBlocks(gold).at(-1) ?? gold;
  if (format?.type === "free" || isJsonObject(gold)) return gold.trim();
  const statement = findStatements(gold)[0];
  const bare = withoutDelimiters(gold);
  const isProseWithMath = /\$[^$]{1,1000}\$(?!\d)|\\[([]/.test(bare) && hasProse(bare);
  if (!statement && !lastBox(gold) && !isProseWithMath) return bare;
  return shortAnswer(gold, "math") ?? statement?.text ?? bare;
}

/** The format that a gold answer implies. */
export function formatOfGold(answer: string): AnswerFormat {
  if (isJsonObject(answer)) return { type: "json" };
  if (answer.length > MAX_MATH_LENGTH) return { type: "free" };
  const plain = plainText(answer);
  // Letters out of order are an ordering, not a choice of several.
  if (/^\(?[A-J]\)?$/.test(plain) || letterSet(plain)?.join() === (plain.match(/[A-J]/g) ?? []).join())
    return { type: "choice" };
  // "2,5" may be two roots, and is graded as a decimal where the response shows one.
  if (readAnswer(answer, "math").kind === "list" && /^[-\d,]+$/.test(answer)) return { type: "math" };
  const value = readValue(typedForm(answer), "number");
  if (value?.kind === "amount") {
    if (isName(answer)) return { type: "text" };
    return { type: value.literal || value.unit ? "number" : "math" };
  }
  if (value) return { type: /\\/.test(answer) ? "math" : "number" };
  const isWords =
    /^[A-Z][A-Za-z]+$|^[a-z]{3,}$|^\p{L}*[^\p{sc=Latin}\p{sc=Greek}\P{L}]/u.test(plain) && !/[\\^=<>]/.test(plain);
  const isText = readAnswer(answer, "math").kind === "verbatim" && !/\\[a-z]|\^/i.test(plain);
  return { type: isWords || isText ? "text" : "math" };
}

/** "3 Musketeers" and "12 Main Street" count nothing. */
export function isName(answer: string): boolean {
  const value = readValue(typedForm(answer), "number");
  return value?.kind === "amount" && value.unit?.measures === "" && / \p{Lu}\p{Ll}/u.test(answer);
}

function isJsonObject(text: string): boolean {
  return /^\s{0,20}(?:\{\s{0,200}"|\[\s{0,200}["{])/.test(text) && parseJson(text) !== undefined;
}
