/** Reads a cell that holds a list or a record, as JSON, Python, NumPy or a person writes one. */

export type Literal = { source: string } & (
  | { kind: "quoted" | "bare"; text: string }
  | { kind: "list"; items: Literal[] }
  | { kind: "record"; members: Map<string, Literal> }
);

const MAX_LENGTH = 1_000_000;
const MAX_DEPTH = 20;

const CLOSING_QUOTES: Readonly<Record<string, string>> = { '"': '"', "'": "'", "“": "”", "‘": "’" };
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };
const ESCAPE = /\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|([nrt"'/\\]))/g;
const SPACE = /\s*/y;
const BARE = /[^,[\]{}]+/y;
/** As Python 2 prints a string. */
const STRING_PREFIX = /u(?=['"])/y;
/** How pandas ends an array inside a record. */
const ARRAY_END = /(?:,\s*dtype=[^)]{1,20})?\)/y;

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, unit?: string, byte?: string, character?: string) =>
    character ? (ESCAPES[character] ?? character) : String.fromCharCode(Number.parseInt(unit ?? byte ?? "", 16)),
  );
}

class Parser {
  private at = 0;

  constructor(private readonly text: string) {}

  whole(): Literal | undefined {
    const value = this.value(0);
    return this.at === this.text.length ? value : undefined;
  }

  private value(depth: number): Literal | undefined {
    if (depth > MAX_DEPTH) return undefined;
    this.match(SPACE);
    const start = this.at;
    if (this.take("array(")) {
      const list = this.value(depth + 1);
      return this.match(ARRAY_END) ? list : undefined;
    }
    if (this.take("[")) {
      const items: Literal[] = [];
      while (!this.take("]")) {
        const item = this.value(depth + 1);
        if (!item) return undefined;
        items.push(item);
        // NumPy prints no commas.
        this.take(",");
      }
      return { kind: "list", items, source: this.text.slice(start, this.at) };
    }
    const texts = this.tupleOrSet(depth);
    if (texts) return { kind: "list", items: texts, source: this.text.slice(start, this.at) };
    if (this.take("{")) {
      const members = new Map<string, Literal>();
      while (!this.take("}")) {
        const key = this.value(depth + 1);
        const member = key?.kind === "quoted" && this.take(":") && this.value(depth + 1);
        if (!member) return undefined;
        members.set(key.text, member);
        this.take(",");
      }
      return { kind: "record", members, source: this.text.slice(start, this.at) };
    }
    this.match(STRING_PREFIX);
    const closing = CLOSING_QUOTES[this.text[this.at] ?? ""];
    if (closing) return this.quoted(closing);
    const source = this.match(BARE)?.trim();
    return source ? { kind: "bare", text: source, source } : undefined;
  }

  /** Python's, if it holds only strings: `(2, 7)` is a point or an interval, and `{2, 7}` one answer. */
  private tupleOrSet(depth: number): Literal[] | undefined {
    const start = this.at;
    const closing = depth === 0 ? { "(": ")", "{": "}" }[this.text[start] ?? ""] : undefined;
    if (!closing) return undefined;
    this.at++;
    const items: Literal[] = [];
    for (let item = this.value(1); item?.kind === "quoted"; item = this.value(1)) {
      items.push(item);
      this.take(",");
      if (this.take(closing)) return items;
    }
    this.at = start;
    return undefined;
  }

  private quoted(closing: string): Literal | undefined {
    const { text, at: start } = this;
    let end = start + 1;
    while (end < text.length && text[end] !== closing) end += text[end] === "\\" ? 2 : 1;
    if (end >= text.length) return undefined;
    this.at = end + 1;
    return { kind: "quoted", text: unescaped(text.slice(start + 1, end)), source: text.slice(start, this.at) };
  }

  private take(token: string): boolean {
    this.match(SPACE);
    const isThere = this.text.startsWith(token, this.at);
    if (isThere) this.at += token.length;
    return isThere;
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }
}

/** Undefined for any other text. Numbers keep every digit. */
export function literalIn(cell: string): Literal | undefined {
  return /^[[{(]/.test(cell) && cell.length <= MAX_LENGTH ? new Parser(cell.trimEnd()).whole() : undefined;
}
