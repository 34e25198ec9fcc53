import type { AnswerFormat, AnswerType } from "./answer-type.js";
import { listedOptions } from "./listed-options.js";
import { numberWordsToDigits } from "./math/number-words.js";

/** A long question is a document with the request at one of its ends. */
const END_LENGTH = 3000;
const REQUEST = String.raw`(?:^|[.?!:\n] {0,2})(?:please |(?:can|could|would) you (?:please )?)?`;

const JSON_REQUEST =
  /\b(?:as|in|into|to|return|output|give|produce|generate|create|write|with|valid|only)(?: [\w-]{1,12}){0,2} json\b/i;
const CODE_REQUEST = new RegExp(
  String.raw`\b(?:write|implement|complete|create|fix|refactor|generate)(?: [\w+#-]{1,15}){0,4} ` +
    String.raw`(?:function|method|class|program|script|code|query|regex|algorithm)\b|` +
    String.raw`\b(?:write|implement)\b[^.?\n]{0,80} in (?:python|javascript|typescript|java|rust|go|c\+\+|sql|bash)(?!\w)|` +
    String.raw`^def \w{1,80}\(`,
  "im",
);
const OPEN_REQUEST = new RegExp(
  `${REQUEST}(?:explain|describe|summari[sz]e|translate|rewrite|rephrase|paraphrase|proofread|compose|draft|` +
    "discuss|compare|suggest|recommend|brainstorm|outline|plan|prove|list|imagine|help me|tell me (?:about|a|why|how to)|" +
    "(?:write|create|give|make|generate)(?: [\\w-]{1,15}){0,4} (?:poem|haiku|story|essay|letter|email|song|joke|paragraph|" +
    "post|summary|list|plan|recipe|ideas|tips|advice|reasons|examples|ways)|why|how (?:do|can|should|would) (?:i|you|we)|" +
    "how to|should i|what should i|what do you think|what(?: is|'s| are) the differences? between [a-z ]{1,80}(?=\\?|$))\\b",
  "i",
);
const ASKS_FOR_AMOUNT =
  /\bhow (?:many|much|long|far|old|fast|tall|high|big|heavy|wide|deep)\b|\bwhat (?:percent|fraction)|\b(?:calculate|compute)\b/i;
const NOTATION =
  /\\(?:[a-zA-Z]{2}|[([])|\$[^$\s\d][^$]{0,300}\$(?!\d)|\$\d[^$\s]{0,40}\$|[\w)]\^[\w({-]|[√π∫]|\b(?:sqrt|sin|cos|tan|log|ln) ?\(|\b\d{0,9}[xyz] ?[-+=<>] ?\d|[a-z][²³] ?[-+=]/;
const MATHS_TOPIC =
  /\b(?:simplify|factori[sz]e|solve for|derivative of|integral of|differentiate|polynomial|in terms of [a-z]\b|(?:common|simplest|simplified) (?:fraction|form|radical))/i;
const ARITHMETIC =
  /\d ?[+*×÷] ?\d|\d [-/x] \d|\bis \d{1,9}[-/]\d{1,9}\?|\d ?% of|\d (?:plus|minus|times|divided|multiplied|squared|cubed|factorial)|\b(?:sum|product|root|average|mean|median|remainder|square|half|twice|multiple|divisor|factor)(?: of| when)? -?\d|\b(?:prime|number|integer)\b[^.?]{0,40}\d/i;
const YES_OR_NO = /^(?:is|are|was|were|do|does|did|can|could|has|have|had|will|would)\b/i;
const FACTUAL = /\b(?:who|whom|whose|what|which|when|where|name the|capital of|true or false|yes or no|classify)\b/i;
const ASKS_FOR_NAME =
  /\b(?:who|whom|whose|where|which|when (?:was|were|did|is)|what (?:year|date|day|time|(?:is|was) the name))\b/i;
const ASKS_FOR_DEFINITION =
  /^what(?:'s| is| are) (?!the\b)(?:an? )?[a-z -]{1,30}\??$|^how\b|\bwhat (?:happens|causes)\b/i;

/** The kind of answer that a question asks for, judged from its English wording. */
export function guessAnswerFormat(question: string): AnswerFormat {
  const isLong = question.length > 2 * END_LENGTH;
  const text = (isLong ? `${question.slice(0, END_LENGTH)}\n${question.slice(-END_LENGTH)}` : question).trim();
  const options = listedOptions(text);
  if (options && !asksForJson(text) && !/^def \w/m.test(text))
    return { type: "choice", choices: Object.keys(options), options };
  return { type: guessType(text) };
}

function asksForJson(text: string): boolean {
  return JSON_REQUEST.test(text) && !CODE_REQUEST.test(text) && !/^(?:how|why|explain)\b/i.test(text);
}

function guessType(text: string): AnswerType {
  if (asksForJson(text)) return "json";
  const hasNotation = NOTATION.test(text);
  if (
    CODE_REQUEST.test(text) &&
    !/\bhow (?:many|much)\b[^\n]{0,200}$/i.test(text) &&
    !/\$[^$]{1,300}\$[^\n]{0,200}$/.test(text)
  )
    return "code";

  const ask = text.split(/(?<=[\w)$]{2}[.?!])\s+(?=\S)/).findLast((sentence) => sentence.includes("?")) ?? text;
  const numbers = numberWordsToDigits(text).match(/\d[\d,.]*/g) ?? [];
  const asksForAmount = ASKS_FOR_AMOUNT.test(text);
  const open = OPEN_REQUEST.exec(text);
  // "How many are left? Explain." still has a short answer.
  if (open && (open.index === 0 || !(hasNotation || (asksForAmount && numbers.length > 0)))) return "free";

  if (YES_OR_NO.test(ask) && !asksForAmount && !FACTUAL.test(ask) && !/^\w+ you\b/i.test(ask)) return "text";
  if (hasNotation || MATHS_TOPIC.test(text)) return "math";
  if (
    /\bhow (?:many|much)\b/i.test(ask) ||
    (asksForAmount && numbers.length > 0) ||
    ARITHMETIC.test(numberWordsToDigits(text))
  )
    return "number";
  const amounts = numbers.filter((number) => !/^(?:1\d|20)\d\d[,.]?$/.test(number));
  const isWordProblem = amounts.length >= 2 && /\b(?:what|find|determine|how)\b/i.test(text);
  if (isWordProblem && (ask !== text || !ASKS_FOR_NAME.test(ask)) && !ASKS_FOR_NAME.test(ask.slice(0, 16)))
    return "number";
  if (asksForAmount) return "text";
  return FACTUAL.test(text) && !ASKS_FOR_DEFINITION.test(text) ? "text" : "free";
}
