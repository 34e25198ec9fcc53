import { MAX_MATH_LENGTH } from "../math/normalize.js";
import { firstSentence, wordCount } from "./sentences.js";

/** What follows a phrase such as "The answer is". */
export interface Statement {
  /** To the end of the sentence. */
  text: string;
  start: number;
  end: number;
  /** It was announced as final, so it outranks an earlier box. */
  isFinal: boolean;
}

const MAX_STATEMENTS = 12;
const MAX_SEARCHED_LENGTH = 50_000;
const MAX_ITEM_WORDS = 4;

/** The word for "answer" and the word for "is" in German, Spanish, French, Portuguese, Italian and so on. */
const OTHER_LANGUAGES = [
  ["(?:end)?antwort", "ist|lautet"],
  ["respuesta(?: final| correcta)?", "es"],
  ["réponse(?: finale| correcte)?", "est"],
  ["resposta(?: final| correta)?", "é"],
  ["risposta(?: finale| corretta)?", "è"],
  ["antwoord", "is"],
  ["svar(?:et)?", "är|er"],
  ["odpowiedź", "to|brzmi"],
  ["ответ|відповідь", "[-–—]"],
  ["cevap|yanıt", "şudur"],
  ["jawaban(?:nya)?", "adalah"],
  ["đáp án|câu trả lời", "là"],
  ["(?:الإجابة|الجواب)(?: النهائية| الصحيحة)?", "هي|هو"],
  ["उत्तर|जवाब", "है(?= ?[:\\d])|(?=[^\\n।]{1,40} है)"],
].map(([noun, verb]) => String.raw`(?:${noun})(?:[* ]{0,3}[:：]|[* ]{1,3}(?:${verb})(?: |(?!\p{L})))`);

const MARKER = new RegExp(
  [
    String.raw`\b(?:final |correct )?(?:answer|(?<=(?:correct|best|right) )(?:option|choice))s?[* ]{0,3}` +
      String.raw`(?:(?:to|for) [\w ]{1,30}? )?(?:(?:is|are|would be|will be|should be|must be)\b|[:=：])`,
    String.raw`\bfinal answer[* ]{0,3}$|^(?:#{1,4} |\*\*)answer[* ]{0,3}$`,
    // Not a Markdown heading such as "#### 2. Add them".
    String.raw`####(?= {0,2}[-$]{0,2}\d[\d,./]{0,30} {0,2}$)`,
    String.raw`^A:(?= ?[-$]{0,2}\.?\d)`,
    "<(?:final[_ ]?)?answer>",
    String.raw`(?<!\p{L})(?:${OTHER_LANGUAGES.join("|")})`,
    `(?:答案|答え|正解|정답|답)[* ]{0,3}(?:应该是|就是|[是为為は은:：])、?|答[:：]|故[选選]`,
  ].join("|"),
  "gimu",
);
const DISPLAY_MATH = /^(?:\$\$[^$]*\$\$|\\\[.*?\\\])/s;
const LIST_MARK = /^ {0,4}(?:\d{1,2}[.)]|[-*•]) +(?=\S)/;
/** Words on the way to the answer, and the "not 5 but" of "not 5 but 6". */
const LEAD_IN =
  /^,? ?(?:(?:therefore|thus|then|now|still|indeed|actually|clearly|simply|just|definitely|probably|(?:most )?likely|equal to),? |not \S{1,30} but )+(?=[^\p{Ll}])/u;
/** Japanese, Korean and Hindi put the verb last. */
const CLOSING_VERB = / ?(?:です|でした|である|になります|입니다|이다|है)\.?$/;
/** An echo of the instruction, or the promise of an answer. */
const PLACEHOLDER =
  /^\W{0,2}(?:\$LETTER|(?:as follows|the number|the result|your choice)\W{0,3}$|let(?:['’]s| us| me) )|^(?:[<[](?:your |the |final )?(?:answer|number|letter)[\w ]{0,20}[>\]]|[.…_?]+|.*:[* ]{0,3})$/i;
/** After "the answer is" with no colon, these speak of the answer and do not give it. */
const REMARK =
  /^(?:not (?!\w+\W{0,3}$)|(?:as )?(?:below|above)\W{0,3}$|(?:given|shown|based on|provided|obtained|found|calculated|derived|checked|the following)\b|(?:helpful|simple|clear|correct|right|wrong|incorrect|consistent|reasonable)(?:$|[.,:;!]| with\b))/i;

/** The reply's last few statements of an answer, the latest first. */
export function findStatements(reply: string): Statement[] {
  MARKER.lastIndex = Math.max(0, reply.length - MAX_SEARCHED_LENGTH);
  return [...reply.matchAll(MARKER)]
    .slice(-MAX_STATEMENTS)
    .reverse()
    .map(({ 0: marker, index: start }) => {
      const after = start + marker.length;
      const window = reply.slice(after, after + MAX_MATH_LENGTH);
      const skipped = /^(?:[\s:：]|\*{1,2}(?=[:：])|(?<!\n *)\*{1,2}(?=\s))*/.exec(window)?.[0] ?? "";
      const { text, length } = bodyOf(window.slice(skipped.length), skipped.includes("\n"));
      const before = reply.slice(Math.max(0, start - 9), start);
      const isFinal = /final/i.test(marker) || /(?:^|\n)\W{0,3}(?:the )?$/i.test(before);
      const isEcho = /\w ["'“`](?:the )?$/i.test(before) && /^["'”`]|["'”`] \w/.test(text);
      const isPraise = /\b(?:my|your|this|that) $/i.test(before) && /^[a-z]+\.?$/.test(text);
      const isRemark = !/[:：>]/.test(marker + skipped) && (isPraise || REMARK.test(text));
      return { text: isEcho || isRemark ? "" : text, start, end: after + skipped.length + length, isFinal };
    })
    .filter(({ text }) => text !== "" && !PLACEHOLDER.test(text));
}

function bodyOf(rest: string, opensLine: boolean): { text: string; length: number } {
  if (opensLine && LIST_MARK.test(rest)) return listIn(rest);
  const text = DISPLAY_MATH.exec(rest)?.[0] ?? firstSentence(rest);
  return { text: text.trim().replace(LEAD_IN, "").replace(CLOSING_VERB, ""), length: text.length };
}

/** Short items are the answer. Sentences are steps on the way to it, and their numbers are no answer either. */
export function listIn(text: string): { text: string; length: number } {
  const lines = text.split("\n");
  const end = lines.findIndex((line) => line.trim() !== "" && !LIST_MARK.test(line));
  const listed = lines.slice(0, end < 0 ? undefined : end);
  const items = listed.map((line) => line.replace(LIST_MARK, "").trim()).filter(Boolean);
  const areSteps = items.some((item) => wordCount(item) > MAX_ITEM_WORDS || /=| .*[.:]$/.test(item));
  return { text: items.length > 1 && areSteps ? "" : items.join(", "), length: listed.join("\n").length };
}
