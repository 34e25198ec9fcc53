/** What a field's name says of it. */

const words = (list: string): Set<string> => new Set(list.split(/\s+/));

const NAMES = {
  explanation: words(`summary explanation reasoning rationale justification thought thinking scratchpad gist
    tldr synopsis resumen resumo riassunto zusammenfassung begründung explicación explication`),
  /** An explanation where it holds a phrase, and a label where it holds a word or two. */
  remark: words("reason why analysis step evidence overview razón motivo raison grund"),
  /** A remark in a record, and text that a tool will post or store. */
  note: words("note comment commentary remark"),
  /** What was asked for or will be acted on, even where it is written in sentences. */
  content: words(`answer result output name title headline subject address query question prompt body text message
    content email reply response draft quote quotation clause translation decision verdict conclusion outcome action
    recommendation advice instruction diagnosis resolution solution fix task claim`),
  identifier: words(`id uuid guid key token hash sku code ref reference version username password secret url uri link
    path file filename directory sql command cmd regex pattern expression formula symbol`),
  sequence: words("sorted ordered ranked ranking sequence step route path coordinate args argv command"),
};

export type NameKind = keyof typeof NAMES;

/** By its main word: `reason` in `refundReason` and `reason_for_refund`, but `code` in `reason_code`. */
export function isNamed(name: string, kind: NameKind): boolean {
  const all = name.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu)?.map((word) => word.toLowerCase()) ?? [];
  const preposition = all.findIndex((word, index) => index > 0 && (word === "for" || word === "of"));
  const heads = [
    all.at(-1),
    all.slice(-2).join(""),
    all[preposition - 1],
    kind === "sequence" && all[0]?.endsWith("ed") ? all[0] : undefined,
  ];
  return heads.some(
    (word) => word && [word, word.replace(/s$/, ""), word.replace(/ies$/, "y")].some((form) => NAMES[kind].has(form)),
  );
}
