/** Tells a short answer from prose, in a reply that no instruction shaped. */

import { parseJson } from "../../support/json-value.js";
import type { AnswerFormat } from "../answer-type.js";
import { readAnswer } from "../reading/read.js";
import { plainText } from "../reading/spelling.js";
import { lastBox } from "./boxes.js";
import { extractChoice } from "./choice.js";
import { isRefusal } from "./reply.js";
import { sentencesOf, wordCount } from "./sentences.js";
import { bareValue, markedAnswer, shortAnswer } from "./short.js";
import { findStatements } from "./statements.js";
import { coreOf, isNameOrValue, MAX_WORDS } from "./text.js";
import { lastValue } from "./values.js";

const MAX_LABEL_WORDS = 4;
const MAX_ENDING_LENGTH = 2000;

const GREETING =
  /^(?:hi|hello|hey|thanks|thank you|welcome|sorry|sure|ok(?:ay)?|(?:good)?bye|cheers|no (?:problem|worries)|got it|of course|(?:good|guten?) (?:morning|afternoon|evening|night|luck|morgen|tag|abend|nacht)|hola|gracias|buen[oa]s|de nada|adiós|bonjour|bonsoir|salut|merci|au revoir|hallo|danke|vielen dank|ciao|grazie|buongiorno|olá|obrigad[oa]|bom dia|привет|здравствуйте|спасибо)(?!\p{L})|^(?:你好|您好|谢谢|こんにちは|ありがとう|안녕)/iu;
/** A label has no subject and no verb. */
const SENTENCE_WORD =
  /\b(?:I|[Yy]our?|[Ww]e|[Mm]y|me|[Ii]t|is|are|am|was|will|can|[Pp]lease|[Hh]ere)\b|['’](?:re|m|ll|ve|t)\b/;

const WORKED_SUM = /^[^\n=]{0,30}\d[^\n=\d]{1,16}\d+ ?(?:=|等于|equals|ergibt|es igual a) ?([^\n=]{1,30})$/;
const NAMED_RESULT =
  /(?:(?:result|ergebnis|resultado|résultat|risultato|resultaat|результат|wynik)(?::| (?:is|ist|lautet|es|est|é|è|to|[-–—]):?) |(?:结果|結果)[是为は：] ?)(\S{1,20}(?: \S{1,12})?)$/iu;
const RESULT = /(?:=|\b(?:is|are|equals|makes|gives)) \W{0,3}\d\S*(?: \w+)?\W{0,3}$/;
/** The number in such a sentence is not what the reply comes to. */
const HEDGED = /\?$|\b(?:but|however|depend\w*|please|call|contact)\b|\b(?:order|ticket|invoice|ref\w*) #?\d/i;

/** The reply has had its thoughts and special tokens taken out. */
export function unaskedAnswer(reply: string, guess: AnswerFormat, question?: string): string | null {
  const text = reply.trim();
  const json = /^```(?:json)?\n(.*)\n```$/s.exec(text)?.[1]?.trim() ?? text;
  if (/^(?:\{|\[\s{0,200}["{[])/.test(json) && parseJson(json) !== undefined) return json;
  if (text === "" || isRefusal(text)) return null;
  const isSum = guess.type === "number" || guess.type === "math";
  if (text.includes("```") && !isSum) return null;
  const choice = guess.type === "choice" ? extractChoice(text, guess) : null;
  if (choice !== null) return choice;
  if (guess.type === "number" || guess.type === "math") return workedAnswer(text, guess.type, question) ?? label(text);
  return announced(text) ?? sum(text) ?? label(text) ?? (guess.type === "text" ? fact(text) : null);
}

/** A sum's reply counts when it states its result, or ends on a value. */
function workedAnswer(text: string, type: "number" | "math", question?: string): string | null {
  const marked = markedAnswer(text, type);
  if (marked !== undefined) return marked !== null && isShort(marked) ? marked : null;
  const bare = bareValue(text, type);
  if (bare) return bare;
  const sentences = sentencesOf(text.slice(-MAX_ENDING_LENGTH));
  const closing = sentences.at(-1) ?? "";
  // A remark may follow the result, if that was plainly one.
  const result = sentences.slice(-2).findLast((sentence) => /\d/.test(sentence)) ?? closing;
  const concludes =
    result === closing
      ? !HEDGED.test(closing) && (/\d/.test(closing) || !/\d|\bone\b/.test(text))
      : RESULT.test(result);
  const answer = concludes && lastValue(result, type) ? shortAnswer(text, type, true, question) : null;
  return answer !== null && /\d|\\|π/.test(answer) ? answer : null;
}

/** A short reply that does a sum or names its result, in any language: "6乘以7等于42", "Das Ergebnis ist 42". */
function sum(text: string): string | null {
  const result = plainText(WORKED_SUM.exec(text)?.[1] ?? NAMED_RESULT.exec(text.slice(-80))?.[1] ?? "");
  return /\d/.test(result) && readAnswer(result, "text").kind !== "verbatim" ? result : null;
}

/** With no sum in view, a statement counts only as the reply's last word, or as a value that the rest explains. */
function announced(text: string): string | null {
  const statements = findStatements(text);
  const marked = markedAnswer(text, "text");
  // Several answers to several questions, as in a quiz, are not one answer.
  if (!marked || !isShort(marked) || (statements.length > 1 && /\?\s/.test(text))) return null;
  const end = Math.max(statements[0]?.end ?? 0, lastBox(text)?.end ?? 0);
  const closing = sentencesOf(text.slice(-MAX_ENDING_LENGTH)).at(-1) ?? "";
  const isLast = text.lastIndexOf(closing) <= end;
  if (readAnswer(marked, "number").kind !== "verbatim")
    return isLast || (statements[0]?.start ?? 0) < 20 ? marked : null;
  // In "the answer is no, but we can offer a voucher" the rest of the sentence matters.
  const saysNoMore = !statements[0] || lastBox(text) !== undefined || plainText(statements[0].text) === marked;
  return isLast && saysNoMore && !SENTENCE_WORD.test(marked) && !/^that |: /.test(marked) ? marked : null;
}

function isShort(answer: string): boolean {
  return wordCount(answer) <= MAX_WORDS || readAnswer(answer, "math").kind !== "verbatim";
}

/** A reply that is only a value, a name or a few words that make no sentence. */
function label(text: string): string | null {
  if (text.includes("\n") || text.length > 200) return null;
  const plain = plainText(text);
  const value = readAnswer(plain, "text");
  if (value.kind !== "verbatim" && (value.kind !== "amount" || wordCount(value.unit?.words ?? "") <= 1)) return plain;
  const words = wordCount(plain);
  if (words === 0 || words > MAX_LABEL_WORDS || /[!?！？，:]$|[;=(){}]|[.!?] \p{Lu}\p{Ll}+ \p{Ll}/u.test(plain))
    return null;
  if (GREETING.test(plain) || (words > 1 && SENTENCE_WORD.test(plain)) || !/[\p{L}\p{N}]/u.test(plain)) return null;
  const isSentence = /[.。]\W{0,2}$/.test(text) && words > 1 && !isNameOrValue(plain) && !/^not /i.test(plain);
  return isSentence ? null : plain;
}

/** One sentence that says no more than a name or a value: "The capital of Peru is Lima." */
function fact(text: string): string | null {
  const sentences = text.length > 200 ? [] : sentencesOf(text);
  const core =
    sentences.length === 1 && !/, \p{Ll}|;| (?:because|since|but) /u.test(text)
      ? coreOf(sentences[0] ?? "")
      : undefined;
  return core !== undefined && isNameOrValue(core) ? core : null;
}
