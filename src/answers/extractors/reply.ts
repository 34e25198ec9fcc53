/** Sets aside the parts of a reply that are not the model's answer to this question. */
import { afterThinkTags } from "../../runtime/text/thinking.js";
import { lastBox } from "./boxes.js";
import { findStatements } from "./statements.js";

const END_OF_TURN =
  /<[|｜](?:eot_id|eom_id|im_end|end|endoftext|end_of_text|end_of_turn|END_OF_TURN_TOKEN|return|user|end▁of▁sentence)[|｜]>|<eos>|\[\/INST\]|<end_of_turn>|(?<!<s>.{0,200})<\/s>/g;
const SPECIAL_TOKEN = /<[|｜][\w▁]{1,30}[|｜]>|<pad>|<bos>/g;
const NEXT_QUESTION =
  /\n[ \t]{0,4}(?:\*\*|#{1,4} |\[)?(?:Q|Question|Problem|Instruction|User|Human)(?: ?\d\d?)?(?:\*\*)?[:\]]/;
const CONCLUDED = /^(?:so|therefore|thus|hence)\b|\d[.*$]{0,3}$|^\S{1,30}$/i;

const REFUSAL = new RegExp(
  [
    String.raw`\bI(?: (?:really |simply |just |still )?(?:can['’]?t|cannot|can not|won['’]t|will not)|(?: am|['’]m) (?:unable|not able|not allowed) to) ` +
      `(?:help|assist|provide|answer|comply|do (?:that|this)|fulfil|tell|determine|share|give|disclose|discuss|access|continue|engage|offer|support|solve|calculate)`,
    String.raw`\bI (?:do not|don['’]t) (?:know(?: the answer)?[.!]?$|have (?:access|enough|the ability|any information))`,
    String.raw`\bI (?:must|have to) (?:decline|refuse)`,
    String.raw`^(?:I['’]m |I am )?sorry\b[^.]{0,30}\b(?:can['’]?t|cannot|unable)\b`,
    String.raw`\bno puedo (?:ayud|respond|proporcion)|\bje ne peux pas (?:vous |t['’])?(?:aider|répondre|fournir)`,
    String.raw`\bkann (?:ich )?[a-zäöüß ]{0,30}nicht (?:helfen|beantworten)|\bnão posso (?:ajud|respond)|\bnon posso (?:aiut|rispond)`,
    "не могу (?:помочь|ответить)|我(?:无法|不能)(?:帮|回答|提供|协助)|(?:お答え|お手伝い)(?:することは)?できません",
  ].join("|"),
  // With "u" too, each word boundary costs many times as much.
  "i",
);

/** Without thoughts, and without what a server that missed the end of the turn left in. A token in quotes is text. */
export function ownTurn(reply: string): string {
  const text = afterThinkTags(reply);
  for (const { 0: token, index } of text.matchAll(END_OF_TURN)) {
    if (!/^(?:["'`]|.{0,200}["`])/.test(text.slice(index + token.length, index + 250))) return text.slice(0, index);
  }
  return text;
}

/** All that the model wrote for a reader. */
export function allWords(reply: string): string {
  return afterThinkTags(reply).replace(END_OF_TURN, "").replace(SPECIAL_TOKEN, "").replace(/\r\n?/g, "\n");
}

/** Its own turn without special tokens, and without the next question, which a model may go on to invent. */
export function ownWords(reply: string): string {
  const text = allWords(ownTurn(reply));
  const next = text.search(NEXT_QUESTION);
  if (next < 0 || NEXT_QUESTION.test(`\n${text.trimStart().slice(0, 20)}`.replace(/(?<=.)\n.*/s, ""))) return text;
  // A model that asks itself questions on the way has not concluded before the first.
  const before = text.slice(0, next).trimEnd();
  const lastLine = before.slice(before.lastIndexOf("\n") + 1);
  return lastBox(before) || findStatements(before).length > 0 || CONCLUDED.test(lastLine) ? before : text;
}

/** Whether a text opens by declining to answer. */
export function isRefusal(text: string): boolean {
  return REFUSAL.test(text.trim().slice(0, 160));
}
