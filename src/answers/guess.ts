import type { AnswerFormat, AnswerType } from "./answer-type.js";
import { listedOptions } from "./listed-options.js";
import { numberWordsToDigits } from "./math/number-words.js";
import { asksForWriting, quotesCode, setsOwnTask, wantsHelp } from "./unsafe-guess.js";

/** A long question is a document with the request at one of its ends. */
const END_LENGTH = 3000;
const REQUEST = String.raw`(?:^|[.?!:\n] {0,2})(?:please |(?:can|could|would) you (?:please )?)?`;

const JSON_REQUEST =
  /\b(?:as|in|into|to|return|output|give|produce|generate|create|write|with|valid|only)(?: [\w-]{1,12}){0,2} json\b/i;
const CODE_REQUEST = new RegExp(
  String.raw`\b(?:write|implement|complete|create|fix|refactor|generate)(?: [\w+#-]{1,15}){0,4} ` +
    String.raw`(?:function|method|class|program|script|code|query|regex|algorithm)\b(?! (?:of (?:conduct|ethics)|schedule|letter|description))|` +
    String.raw`\b(?:write|implement)\b[^.?\n]{0,80} in (?:python|javascript|typescript|java|rust|go|c\+\+|sql|bash)(?!\w)`,
  "im",
);
/** A class, a program or a script may also be taught, run at a gym or filmed. */
const PROGRAMMING =
  /\b(?:function|regex|algorithm|code|python|javascript|typescript|java|rust|golang|in go|in c|sql|bash|shell|ruby|php|swift|kotlin|node|react)\b|\bc(?:\+\+|#)|\b(?:method|class|program|script|query) (?:that|which|to|called|named)\b/i;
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

/** These have no short answer, whatever word they open with. */
const ASKS_FOR_ACCOUNT =
  /\bwhat (?:are|were) (?:some|the (?:\w{1,12} )?(?:benefits|advantages|disadvantages|pros|risks|causes|effects|symptoms|steps|reasons|ways|features|rules|options|implications|side effects))\b|\bwhat (?:does|do) [^?]{1,60} (?:mean|do)\?|\bwhat(?:['’]s| is) (?:a good|the best|your|up\b|new\b)|\band (?:why|how)\b[^.]{0,40}\?/i;
const ASKS_FOR_DATE = /\bwhat(?:['’]s| is| was| will be) the (?:\w{1,12} )?date\b/i;
const REQUESTS =
  /[?=]|\b(?:what|find|determine|how|evaluate|solve|work out|tell me|give|add|subtract|multiply|divide|convert|round)\b/i;
const ASKS_FOR_PERSON =
  /\b(?:find|determine|name|identify) (?:who|which|the (?:\w{1,12} )?(?:person|one|winner|name|child|student|city|day|date)\b(?!['’]s))/i;

/**
 * The kind of answer that a question asks for, judged from its English wording. The kind chooses an instruction, so it
 * is `free` wherever an instruction could spoil the reply.
 */
export function guessAnswerFormat(question: string, system = ""): AnswerFormat {
  if (setsOwnTask(system)) return { type: "free" };
  const isLong = question.length > 2 * END_LENGTH;
  const text = (isLong ? `${question.slice(0, END_LENGTH)}\n${question.slice(-END_LENGTH)}` : question).trim();
  const options = listedOptions(text);
  if (!options || asksForJson(text) || /^def \w/m.test(text)) return { type: guessType(text) };
  return asksToChoose(text, options) ? { type: "choice", choices: Object.keys(options), options } : { type: "free" };
}

/** Notes, agendas and plans are lettered too. */
function asksToChoose(text: string, options: Record<string, string>): boolean {
  const texts = Object.values(options);
  const label = text.search(/(?<![^\s{$])\(?[Aa1][).:]/);
  const stem = text.slice(0, Math.max(0, label)).trim();
  const ending = text
    .slice(text.lastIndexOf(texts.at(-1) ?? ""))
    .split("\n")
    .slice(1)
    .join(" ");
  const asks = /\?|\b(?:which|choose|select|pick)\b/i.test(stem + ending);
  if (
    asksForWriting([stem, ending].filter((part) => !/^\s*explain\b/i.test(part) || part === stem)) &&
    (texts.length < 4 || !asks)
  )
    return false;
  // An exam's stem may be a sentence that the options complete.
  return (
    asks ||
    (texts.length >= 3 &&
      !/^$|\b(?:notes|agenda|to-?do|items|tasks|topics|outline|here (?:is|are))\b[^.]{0,40}:$/i.test(stem))
  );
}

function asksForJson(text: string): boolean {
  const isAboutJson =
    /^(?:how|why|explain|is|are|can i|should)\b|\b(?:wrong|error|problem|issue|mean)\b[^.\n]{0,30}json|\bjson\?/i;
  return JSON_REQUEST.test(text) && !CODE_REQUEST.test(text) && !isAboutJson.test(text);
}

function asksForCode(text: string): boolean {
  // "Complete the function $f$ ..." and "... write a program. How many hours ...?" are maths problems.
  const ending = text.slice(-200);
  const isProblem = /\bhow (?:many|much)\b[^.\n]{0,200}\?$|\$[^$\n]{1,100}\$/i.test(ending);
  if (CODE_REQUEST.test(text) && PROGRAMMING.test(text) && !isProblem)
    return !/^(?:how|why|what|should|is|explain)\b/i.test(text);
  // A function with no question about it is there to be completed.
  const prose = text.replace(/("{3}|'{3}).*?\1/gs, "").replace(/^[ \t].*/gm, "");
  return /^def \w{1,80}\(/m.test(text) && !/\?|\b(?:explain|describe|review|summari[sz]e)\b/i.test(prose);
}

function guessType(text: string): AnswerType {
  if (asksForJson(text)) return "json";
  if (asksForCode(text)) return "code";
  if (quotesCode(text) && !/\\(?:frac|sqrt|begin)\b/.test(text)) return "free";

  const sentences = text.split(/(?<=[\w)$][.?!])\s/);
  const ask = (sentences.findLast((sentence) => sentence.includes("?")) ?? sentences.at(-1) ?? "").trim();
  const inDigits = numberWordsToDigits(text.replace(/\bone of\b/gi, ""));
  const hasNotation = NOTATION.test(text);
  const isCalculation = ASKS_FOR_AMOUNT.test(text) && /\d/.test(inDigits);
  const open = OPEN_REQUEST.exec(text);
  // "How many are left? Explain." still has a short answer.
  if (open && (open.index === 0 || !(hasNotation || isCalculation))) return "free";

  const asksAmount = ASKS_FOR_AMOUNT.test(ask) || ASKS_FOR_COUNT.test(ask);
  const isProblem = hasNotation || (isCalculation && asksAmount);
  const closing = sentences.slice(-1).filter(() => !isProblem);
  if (asksForWriting([text, ...closing]) || (!hasNotation && wantsHelp(text, ask, isCalculation && asksAmount)))
    return "free";

  const isYesOrNo = YES_OR_NO.test(ask) && !ASKS_FOR_AMOUNT.test(text) && !FACTUAL.test(ask);
  if (isYesOrNo) return /\b(?:you|your|I|my|we|our)\b/i.test(ask) ? "free" : "text";
  if (hasNotation || MATHS_TOPIC.test(text)) return "math";
  if (ASKS_FOR_PERSON.test(ask) || ASKS_FOR_DATE.test(ask)) return "text";
  // A time of day or a score in a remark is no sum.
  const isSum =
    ARITHMETIC.test(inDigits) && (REQUESTS.test(text) || !/\p{L}{2,}\W+\p{L}{2,}\W+\p{L}{2}/u.test(inDigits));
  if (isCalculation || isSum || isWordProblem(inDigits, ask)) return "number";
  if (
    /\b(?:I|my|we|our|you|your)\b/.test(ask.replace(/["“][^"”]*["”]/g, "")) &&
    !/^(?:can|could) you tell me|^do you know/i.test(ask)
  )
    return "free";
  if (ASKS_FOR_COUNT.test(ask)) return "number";
  if (ASKS_FOR_AMOUNT.test(ask)) return "text";
  const isQuestion = /\?|^(?:who|what|which|when|where|name|in wh|true or false|classify)\b/i.test(ask);
  const isFactual =
    isQuestion &&
    (FACTUAL.test(text) || sentences.length === 1) &&
    !ASKS_FOR_DEFINITION.test(text) &&
    !ASKS_FOR_ACCOUNT.test(ask);
  return isFactual ? "text" : "free";
}

/** Two amounts, years aside, and a request that is not for a name. */
function isWordProblem(text: string, ask: string): boolean {
  const amounts = text.match(/\d[\d,.]*/g)?.filter((number) => !/^(?:1\d|20)\d\d[,.]?$/.test(number)) ?? [];
  const request = /\b(?:what|find|determine|how)\b/i.test(text);
  return amounts.length >= 2 && request && !ASKS_FOR_NAME.test(ask) && !ASKS_FOR_ACCOUNT.test(ask);
}
