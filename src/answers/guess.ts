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
  /\b(?:function|regex|algorithm|code|python|javascript|typescript|java|rust|golang|in go|in c|sql|bash|shell|ruby|php|swift|kotlin|node|react)\b|\bc(?:\+\+|#)|\b(?:method|class|program|script|query) (?:that|which|to|called|named|\w+ with)\b/i;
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
/** A German question may open with "Was" too. */
const YES_OR_NO =
  /^(?:is|are|was(?! (?:ist|sind|soll|kann|macht|bedeutet))|were|do|does|did|can|could|has|have|had|will|would)\b/i;
const FACTUAL = /\b(?:who|whom|whose|what|which|when|where|name the|capital of|true or false|yes or no|classify)\b/i;
const ASKS_FOR_NAME =
  /(?:^|, )(?:in )?(?:who|whom|whose|where|which|when (?:was|were|did|is))\b(?!.{0,200}\bwhat\b)|\bwhat (?:year|date|day|time|(?:is|was) the name)\b/i;
const ASKS_FOR_DEFINITION =
  /^what(?:'s| is| are) (?!the\b)(?:an? )?[a-z -]{1,30}\??$|(?:^|[,.!] )how\b|\bwhat (?:happens|causes)\b|\bdifferences? between\b/i;

/** These have no short answer, whatever word they open with. */
const ASKS_FOR_ACCOUNT = new RegExp(
  [
    String.raw`\bwhat(?:['’]s| is| are| was| were| \w{3,5} be) (?:some|a good|up\b|new\b|the (?:\w{1,12} )?(?:best|top|benefits|(?:dis)?advantages|pros|risks?|causes?|effects|symptoms|steps|reasons?|ways|features|rules|options|implications|plot|purpose|role|process|history|story|weather|policy|problem|issue)\b)`,
    String.raw`\bwhat (?:does|do) [^?]{1,60} (?:mean|do|tell (?:me|us))\?|\bwhat (?:would |will )?happen|\band (?:why|how)\b[^.]{0,40}\?`,
    String.raw`^what(?:\W?s| is| are) the differences? between [a-z+#]+ (?:\d+ and|and \S+\?)|^who (?:is|was) \S+(?: \S+)?\?$`,
  ].join("|"),
  "i",
);
const ASKS_FOR_DATE = /\bwhat(?:['’]s| is| was| will be) the (?:\w{1,12} )?date\b/i;
const ASKS_FOR_PERSON =
  /\b(?:find|determine|name|identify) (?:who|which|the (?:\w{1,12} )?(?:person|one|winner|name|child|student|city|day|date)\b(?!['’]s))/i;
const REQUESTS =
  /[?=]|\b(?:what|find|determine|how|evaluate|solve|work out|tell me|give|add|subtract|multiply|divide|convert|round)\b/i;
/** What a word problem asks for. A complaint has numbers too, but asks for none. */
const QUANTITY =
  /\b(?:total|number|amount|sum|result|answer|value|cost|price|profit|loss|age|average|mean|median|difference|product|ratio|rate|speed|percent|probability|chance|area|volume|perimeter|length|width|height|depth|distance|weight|size|capacity|time|temperature|score|grade|count|balance|change|salary|income|earning|wage|pay|revenue|saving|budget|bill|charge|fee|tax|tip|share|discount|interest|dose|population|bet|worth|quantity|combined|remain|left)|\b(?:find|determine|how)\b/i;
const PERSONAL = /\b(?:I|[Mm]y|[Ww]e|[Oo]ur|[Yy]our?|me|us)\b/;
const NOTES =
  /^$|^[^.?]{0,40}\b(?:notes|agenda|to-?do|items|tasks|topics|outline|minutes|here (?:is|are))\b[^.?]{0,40}(?<![a-z] [a-z]+)$/i;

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
  const stem = text.slice(0, Math.max(0, text.search(/(?<![^\s{$])\(?[Aa1][).:]/))).trim();
  const ending = text.slice(text.lastIndexOf(texts.at(-1) ?? "")).replace(/^.*\n?\s*(?:explain\b.*)?/i, "");
  const asks = /\?|\b(?:which|choose|select|pick)\b/i.test(stem + ending);
  // Exams ask for reasons and plans as well, but offer four options or more.
  const areFew = texts.length < 4;
  if (((areFew || !asks) && asksForWriting([stem, ending])) || (areFew && ASKS_FOR_ACCOUNT.test(stem))) return false;
  // A stem may also be a sentence that the options complete.
  return asks || (!NOTES.test(stem) && (texts.length >= 3 || / [a-z]+$/.test(stem)));
}

function asksForJson(text: string): boolean {
  const isAboutJson =
    /^(?:how|why|explain|is|are|can i|should)\b|\b(?:wrong|error|problem|issue|mean)\b[^.\n]{0,30}json|\bjson\?/i;
  return JSON_REQUEST.test(text) && !CODE_REQUEST.test(text) && !isAboutJson.test(text);
}

function asksForCode(text: string): boolean {
  // "Complete the function $f$ ..." and "... write a program. How many hours ...?" are maths problems.
  const isProblem = /\bhow (?:many|much)\b[^.\n]{0,200}\?$|\$[^$\n]{1,100}\$/i.test(text.slice(-200));
  if (CODE_REQUEST.test(text) && PROGRAMMING.test(text) && !isProblem) {
    return !/^(?:how|why|what|should|is|explain)\b/i.test(text);
  }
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
  const asksSum = isCalculation && (ASKS_FOR_AMOUNT.test(ask) || ASKS_FOR_COUNT.test(ask));
  const open = OPEN_REQUEST.exec(text);
  // "How many are left? Explain." still has a short answer.
  if (open && (open.index === 0 || !(hasNotation || isCalculation))) return "free";
  if (asksForWriting(hasNotation || asksSum ? [text] : [text, ...sentences.slice(-1)])) return "free";
  if (!hasNotation && (wantsHelp(text, ask, asksSum) || (!isCalculation && ASKS_FOR_ACCOUNT.test(ask)))) return "free";

  const isPersonal = PERSONAL.test(
    text.replace(/["“][^"”]*["”]|^(?:(?:can|could) you )?tell me|^do you know|\bWar I\b|your answer/gi, ""),
  );
  const isYesOrNo = YES_OR_NO.test(ask) && !ASKS_FOR_AMOUNT.test(text) && !FACTUAL.test(ask);
  if (isYesOrNo) return isPersonal ? "free" : "text";
  if (hasNotation || MATHS_TOPIC.test(text)) return "math";
  if (ASKS_FOR_PERSON.test(ask) || ASKS_FOR_DATE.test(ask)) return "text";
  if (isCalculation || isArithmetic(inDigits) || isWordProblem(inDigits, ask, isPersonal)) return "number";
  if (/^classify\b/i.test(text)) return "text";
  return isPersonal ? "free" : factType(text, ask);
}

/** A time of day or a score in a remark is no sum. */
function isArithmetic(text: string): boolean {
  return ARITHMETIC.test(text) && (REQUESTS.test(text) || !/[a-z]{2}\W+[a-z]{2,}\W+[a-z]{2}/i.test(text));
}

/** Two amounts, years aside, and a request for a third. */
function isWordProblem(text: string, ask: string, isPersonal: boolean): boolean {
  const amounts = text.match(/\d[\d,.]*/g)?.filter((number) => !/^(?:1\d|20)\d\d[,.]?$/.test(number)) ?? [];
  const request = /\b(?:what|find|determine|how)\b/i.test(text);
  return amounts.length >= 2 && request && (!isPersonal || QUANTITY.test(ask)) && !ASKS_FOR_NAME.test(ask);
}

/** For a question with no sum in it. What something costs or takes is mostly "it depends". */
function factType(text: string, ask: string): AnswerType {
  if (/\bhow (?:much|long) (?:does|do|will|would|should|can)\b|\btoo\b/i.test(ask)) return "free";
  if (ASKS_FOR_COUNT.test(ask)) return "number";
  if (ASKS_FOR_AMOUNT.test(ask)) return "text";
  const isQuestion = /\?|^(?:who|what|which|when|where|name|(?:in|at) wh|true or false)|, at what\b/i.test(ask);
  return isQuestion && FACTUAL.test(text) && !ASKS_FOR_DEFINITION.test(text) ? "text" : "free";
}
