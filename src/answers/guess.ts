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
    String.raw`\b(?:write|implement)\b[^.?\n]{0,80} in (?:python|javascript|typescript|java|rust|go|c\+\+|sql|bash)(?!\w)`,
  "im",
);
const OPEN_REQUEST = new RegExp(
  `${REQUEST}(?:explain|describe|summari[sz]e|translate|rewrite|rephrase|paraphrase|proofread|compose|draft|` +
    "discuss|compare|suggest|recommend|brainstorm|outline|plan|prove|list|imagine|help me|tell me (?:about|a|why|how to)|" +
    "(?:write|create|give|make|generate)(?: [\\w-]{1,15}){0,4} (?:poem|haiku|story|essay|letter|email|song|joke|paragraph|" +
    "post|summary|list|plan|recipe|ideas|tips|advice|reasons|examples|ways)|why|how (?:do|can|should|would) (?:i|you|we)|" +
    "how to|what(?: is|'s) the (?:best way|meaning of)|should i|what should i|what do you think)\\b",
  "i",
);
const ASKS_FOR_AMOUNT =
  /\bhow (?:many|much|long|far|old|fast|tall|high|big|large|heavy|wide|deep)\b|\bwhat (?:percent|fraction)|\b(?:calculate|compute)\b/i;
const ASKS_FOR_COUNT =
  /\bhow (?:many|much)\b|\b(?:what(?:'s| is| was)|find|determine) the (?:\w{1,12} ){0,2}(?:number of|probability|sum|average)\b/i;
const NOTATION =
  /\\(?:[a-zA-Z]{2}|[([])|\$[^$\s\d.][^$]{0,300}\$(?!\d)|\$\d[^$\s]{0,40}\$|[\w)]\^[\w({-]|[√π∫]|\b(?:sqrt|sin|cos|tan|log|ln) ?\(|\b\d{0,9}[xyz] ?[-+=<>] ?\d|[a-z][²³] ?[-+=]/;
const MATHS_TOPIC =
  /\b(?:simplify|factori[sz]e|solve for|derivative of|integral of|differentiate|polynomial|in terms of [a-z]\b|(?:common|simplest|simplified) (?:fraction|form|radical))/i;
const ARITHMETIC =
  /\d ?[+*×÷] ?\d|\d [-/x] \d|\bis \d{1,9}[-/]\d{1,9}\?|\d ?% of|\d (?:plus|minus|times|divided|multiplied|squared|cubed|factorial)|\b(?:sum|product|root|average|mean|median|remainder|square|half|twice|multiple|divisor|factor|add|subtract|multiply|divide|convert|round)(?: of| when)? -?\d|\b(?:prime|number|integer)\b[^.?]{0,40}\d/i;
const YES_OR_NO = /^(?:is|are|was|were|do|does|did|can|could|has|have|had|will|would)\b/i;
const FACTUAL = /\b(?:who|whom|whose|what|which|when|where|name the|capital of|true or false|yes or no|classify)\b/i;
const ASKS_FOR_NAME =
  /(?:^|, )(?:in )?(?:who|whom|whose|where|which|when (?:was|were|did|is))\b(?!.{0,200}\bwhat\b)|\bwhat (?:year|date|day|time|(?:is|was) the name)\b/i;
const ASKS_FOR_DEFINITION =
  /^what(?:'s| is| are) (?!the\b)(?:an? )?[a-z -]{1,30}\??$|(?:^|[,.!] )how\b|\bwhat (?:happens|causes)\b|\bdifferences? between\b/i;

/** The kind of answer that a question asks for, judged from its English wording. */
export function guessAnswerFormat(question: string, _system?: string): AnswerFormat {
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

function asksForCode(text: string): boolean {
  // "Complete the function $f$ ..." and "... write a program. How many hours ...?" are maths problems.
  const ending = text.slice(-200);
  const isProblem = /\bhow (?:many|much)\b[^.\n]{0,200}\?$|\$[^$\n]{1,100}\$/i.test(ending);
  return /^def \w{1,80}\(/m.test(text) || (CODE_REQUEST.test(text) && !isProblem);
}

function guessType(text: string): AnswerType {
  if (asksForJson(text)) return "json";
  if (asksForCode(text)) return "code";

  const sentences = text.split(/(?<=[\w)$][.?!])\s/);
  const ask = (sentences.findLast((sentence) => sentence.includes("?")) ?? sentences.at(-1) ?? "").trim();
  const inDigits = numberWordsToDigits(text.replace(/\bone of\b/gi, ""));
  const hasNotation = NOTATION.test(text);
  const isCalculation = ASKS_FOR_AMOUNT.test(text) && /\d/.test(inDigits);
  const open = OPEN_REQUEST.exec(text);
  // "How many are left? Explain." still has a short answer.
  if (open && (open.index === 0 || !(hasNotation || isCalculation))) return "free";

  const isYesOrNo = YES_OR_NO.test(ask) && !ASKS_FOR_AMOUNT.test(text) && !FACTUAL.test(ask);
  if (isYesOrNo) return /^\w+ you\b/i.test(ask) ? "free" : "text";
  if (hasNotation || MATHS_TOPIC.test(text)) return "math";
  if (isCalculation || ASKS_FOR_COUNT.test(ask) || ARITHMETIC.test(inDigits) || isWordProblem(inDigits, ask))
    return "number";
  if (ASKS_FOR_AMOUNT.test(ask)) return "text";
  return (FACTUAL.test(text) || text.endsWith("?")) && !ASKS_FOR_DEFINITION.test(text) ? "text" : "free";
}

/** Two amounts, years aside, and a request that is not for a name. */
function isWordProblem(text: string, ask: string): boolean {
  const amounts = text.match(/\d[\d,.]*/g)?.filter((number) => !/^(?:1\d|20)\d\d[,.]?$/.test(number)) ?? [];
  const request = /\b(?:what|find|determine|how)\b/i.test(text);
  return amounts.length >= 2 && request && !ASKS_FOR_NAME.test(ask);
}
