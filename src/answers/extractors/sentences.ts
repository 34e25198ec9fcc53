/** Where sentences end, and which parts of them carry no answer. */
import { monthOf } from "../reading/calendar.js";

const STOP = /\n|<\/?[a-z|_]{4}|<\/[A-Z_]{4}|[。！？।]|[.?!](?:\*\*|["”])? +(?=[\p{Lu}([*¿¡\d])/gu;
const ABBREVIATION =
  /(?:\b(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Sen|Rev|Capt|Sgt|Col|Lt|Gov|Pres|Hon|Fr|Mme|Sra|Ste|Ave|Blvd|Rd|Co|Corp|Inc|Ltd|Bros|Dept|Univ|vs|v|[ap]\.m|e\.g|i\.e)|\.\.)$/u;
/** These begin a sentence, and no name. */
const OPENER =
  /^(?:It|This|That|These|The|There|They|He|She|We|I|You|If|In|So|But|Many|Most|Note|Let|Here|Because|However|Hope)\b(?!\.)/;
const COURTESY =
  /^\W{0,3}(?:(?:sure|certainly|of course|okay|ok|well|alright|absolutely|(?:great|good) question|let me (?:think|see)|hmm+|sorry|thanks)\W{0,3}$|(?:i )?hope\b|(?:please )?let me know\b|feel free\b|(?:would|do) you (?:like|want|need|have)\b|is there anything\b|if you (?:have|need|want|would)\b)/i;
const REASON =
  /,? \(?(?:because|given that|i\.e\.|weil|porque|parce que|perché|omdat|потому что)(?= |,)|,? \(?(?:since|which) (?!\d{4}\b)|, (?:as|not|who|so(?= (?:the|it|he|she|they|we|there|that)\b)|no la|no el|nicht|denn|car|pas)(?= )(?! well)|[，,]\s?(?:因为|因為)| \((?=[^()]{1,100}=[^()]{1,100}\)\.?$)/i;

function endOfSentence(text: string): number {
  for (const { 0: stop, index } of text.matchAll(STOP)) {
    if (!/^[.!?]/.test(stop)) return index;
    const [before, after] = [text.slice(Math.max(0, index - 12), index), text.slice(index + stop.length, index + 30)];
    // Names exclaim too, as in "Yahoo! Japan", and LaTeX has a space that is written \!.
    const opensSentence = OPENER.test(after) || /^\d|^[^\s(]+ \p{Ll}/u.test(after) || COURTESY.test(before);
    if (!stop.startsWith(".") && (before.endsWith("\\") || !opensSentence)) continue;
    // "Mar. 5", "No. 7" and "5. 3. 2024" go on.
    if (
      /^\d/.test(after) &&
      stop.startsWith(".") &&
      (/\b\p{L}{1,4}$|approx$/u.test(before) || /^\d+\. |^\d{4}\b/.test(after))
    )
      continue;
    if (stop.startsWith(".") && ABBREVIATION.test(before) && !OPENER.test(after)) continue;
    if (/(?<!\d)\d\d?$/.test(before) && monthOf(/^\p{L}*/u.exec(after)?.[0] ?? "")) continue;
    return index + (stop.includes("**") ? 3 : /["”]/.test(stop) ? 2 : 0);
  }
  return text.length;
}

export function firstSentence(text: string): string {
  return text.slice(0, endOfSentence(text));
}

/** A text's sentences, without courtesies such as "Sure!" and "Hope this helps". */
export function sentencesOf(text: string): string[] {
  const sentences: string[] = [];
  for (let rest = text.trim(); rest !== ""; ) {
    const end = endOfSentence(rest) + 1;
    sentences.push(rest.slice(0, end).trim());
    rest = rest.slice(end).trimStart();
  }
  const said = sentences.filter(
    (sentence) => !COURTESY.test(sentence) && !/^(?:\\\]|\$\$|[-*_]{3}|\.)$/.test(sentence),
  );
  return said.length > 0 ? said : sentences;
}

/** Cuts off the justification in "25, because 25 + 17 = 42" and in "25 (42 - 17 = 25)". */
export function withoutReason(text: string): string {
  return text.split(REASON, 1)[0] ?? "";
}

export function wordCount(text: string): number {
  // Chinese, Japanese and Thai have no spaces, and about two characters to a word.
  return text.replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,2}/gu, " x ").match(/\S+/g)?.length ?? 0;
}
