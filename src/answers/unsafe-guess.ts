/** Signs that telling the model how to end its reply would spoil what was asked for. */

/** A longer system prompt is taken to define an application's own task. */
const MAX_PLAIN_SYSTEM_LENGTH = 300;

const SETS_TASK =
  /\b(?:translat|summar|rewrit|rephras|paraphras|proofread|classif|categori|label|extract|convert|transcri|edit|draft|compos|correct (?:the|any|all)|fix|repeat|echo|output|format|respond|reply|return|generat|writ(?:e|ing)|role-?play|pretend|act as|in character|customer|support|checker|detector|filter|parser|moderat|only\b|never\b|always\b|json|yaml|xml|markdown|sql\b|your (?:job|task|role)|answer (?:in|with|as|using)|in the (?:style|voice)|(?:begin|start|end|sign) (?:\w+ ){0,3}with|(?:speak|talk) )/i;
/** What a system prompt may say without setting a task: who the model is, and to take care. */
const PLAIN_SENTENCE =
  /^(?:you(?: are|['’]re)|be|think|reason|solve|work|show|check|answer|help|please|keep|use|take|let['’]s|today|the (?:current )?date)\b/i;

export function setsOwnTask(system: string): boolean {
  if (system.length > MAX_PLAIN_SYSTEM_LENGTH || SETS_TASK.test(system)) return true;
  return system.split(/(?<=[.!])\s+|\n/).some((sentence) => sentence.trim() && !PLAIN_SENTENCE.test(sentence.trim()));
}

const CODE =
  /```|`[^`\n]{1,80}[(=.[][^`\n]{0,80}`|^ {0,8}(?:(?:def|class|import|function|const|let|var|fn|func|#include|SELECT|UPDATE|Traceback) [\w<*({][^\n]{0,200}[=(:;>]|[a-z_]\w{0,40} = (?:[["'{]|\w{2,40}[.(])|(?:print|console\.log|for|while|if) ?\(.{0,200}[);{]$)|\bfor \w{1,20} in \w{1,20}\(|\b\w{1,30}(?:Error|Exception)\b|\b(?:this|my|following) (?:code|script|snippet|regex|query)\b/m;

export function quotesCode(text: string): boolean {
  // Competition problems draw their figures in code.
  return CODE.test(text.replace(/\[asy\].*?(?:\[\/asy\]|$)|``(?!`)/gs, ""));
}

const OWN_AFFAIR =
  /\b(?:my|our) (?:\w{1,15} )?(?:order|account|card|invoice|bill|refund|subscription|package|parcel|delivery|booking|reservation|flight|payment|password|plan|policy|claim|ticket|app|laptop|computer|server|website|landlord|boss|doctor|resume|essay)s?\b|\b(?:I|we) (?:was|were|have been|['’]ve been|got) (?:over)?(?:charged|billed|waiting)|\b(?:order|ticket|invoice) (?:#|no\.|number )/i;
const WANTS_HELP =
  /\b(?:what|how|where|when|who|which [\w ]{1,30}?) (?:can|could|should|shall) (?:i|we)\b|\bwhat do (?:i|we) do\b|\b(?:can|could|may|should) (?:i|we)\b|\bwhat (?:are|were) (?:my|our)\b|\b(?:is|was) (?:that|this|it) (?:normal|ok|okay|safe|fair|legal|bad|good|worth|enough|too)\b|\bwhat(?:['’]s| is| went) (?:wrong|going on|happening)|\bany (?:ideas|advice|tips|thoughts|suggestions)\b|\b(?:do|would) you (?:think|recommend|suggest|offer|have|sell|accept|charge|ship)\b|\b(?:what|how) about\b/i;

const SEEKS_ADVICE = /\bshould (?:i|we) (?:save|invest|take|eat|drink|sleep|wait|ask|charge|budget|expect|worry)\b/i;

/** The writer has a problem of their own. `ask` is the sentence that asks, and `asksAmount` whether it is a sum. */
export function wantsHelp(text: string, ask: string, asksAmount: boolean): boolean {
  if (asksAmount) return SEEKS_ADVICE.test(ask) || (/\bhow long\b|\bshould\b/i.test(ask) && OWN_AFFAIR.test(text));
  return WANTS_HELP.test(ask) || OWN_AFFAIR.test(text);
}

const WRITING =
  "explain|describe|summari[sz]e|translate|rewrite|rephrase|paraphrase|proofread|compose|draft|discuss|compare|suggest|" +
  "recommend|brainstorm|outline|plan|imagine|edit|polish|improve|review|critique|reword|reformat|format|shorten|" +
  "rank|prioriti[sz]e|organi[sz]e|reply|respond|remind|schedule|book|cancel|send|turn|tidy|clean up|fix|correct|" +
  "(?:make|put|convert|expand|combine|merge|sort|group) (?:th(?:is|ese|em)|it|my|our|the following)\\b[^.:\\n]{0,40}? (?:into|in order|by|more|less|sound)|" +
  "(?:write|create|give|make|generate|prepare)(?: [\\w'-]{1,15}){0,5} (?:poem|haiku|limerick|story|essay|letter|e-?mail|song|" +
  "joke|paragraph|post|summary|plan|recipe|ideas|tips|advice|memo|note|message|reply|report|agenda|speech|toast|tweet|" +
  "caption|description|slogan|bio|itinerary|quiz|questions|problems?|outline|minutes|review|schedule|table)";
const WRITING_REQUEST = new RegExp(
  String.raw`^(?:(?:hi|hello|hey)\W{1,3})?(?:please |(?:can|could|would) you (?:please )?)?(?:${WRITING})\b`,
  "i",
);

/** The message opens or closes by asking for a piece of writing or an action. */
export function asksForWriting(sentences: readonly string[]): boolean {
  return sentences.some((sentence) => WRITING_REQUEST.test(sentence.trim()));
}
