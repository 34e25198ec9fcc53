import type { AnswerFormat } from "./answer-type.js";
import { lastBox } from "./extractors/boxes.js";
import { fencedBlocks } from "./extractors/code.js";
import { hasProse } from "./extractors/fragments.js";
import { findMath, withoutDelimiters } from "./extractors/math.js";
import { findStatements } from "./extractors/statements.js";
import { plainText } from "./extractors/text.js";
import { parseJson } from "./json-value.js";
import { MAX_MATH_LENGTH } from "./math/normalize.js";
import { parseMath } from "./math/parse.js";
import type { Value } from "./math/value.js";

/** The answer inside a gold field, which may be a whole worked solution. */
export function goldAnswer(gold: string, format?: AnswerFormat): string {
  if (format?.type === "code" || format?.type === "json") return fencedBlocks(gold).at(-1) ?? gold;
  if (format?.type === "free" || isJsonObject(gold)) return gold.trim();
  const statement = findStatements(gold)[0];
  const bare = withoutDelimiters(gold);
  const isProseWithMath = /\$[^$]{1,1000}\$|\\[([]/.test(bare) && hasProse(bare);
  if (!statement && !lastBox(gold) && !isProseWithMath) return bare;
  return findMath(gold, "math") ?? statement?.text ?? bare;
}

/** The format that a gold answer implies. */
export function formatOfGold(answer: string): AnswerFormat {
  if (isJsonObject(answer)) return { type: "json" };
  if (answer.length > MAX_MATH_LENGTH) return { type: "free" };
  const plain = plainText(answer);
  if (/^\(?[A-J]\)?$/.test(plain)) return { type: "choice" };
  const value = parseMath(answer);
  if (value.kind === "amount" && value.literal && !value.base) return { type: "number" };
  const isWords =
    (hasProse(plain) || /^[A-Z][A-Za-z]{2,}$|^\p{L}*[^\p{sc=Latin}\p{sc=Greek}\P{L}]/u.test(plain)) &&
    !/[\\^=<>]/.test(plain);
  return { type: isWords && (!/\d/.test(plain) || hasVerbatimPart(value)) ? "text" : "math" };
}

function hasVerbatimPart(value: Value): boolean {
  return value.kind === "verbatim" || (value.kind === "list" && value.items.some(hasVerbatimPart));
}

function isJsonObject(text: string): boolean {
  return /^\s{0,20}(?:\{\s{0,200}"|\[\s{0,200}["{])/.test(text) && parseJson(text) !== undefined;
}
