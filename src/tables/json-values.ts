import { quote } from "../support/suggest.js";
import { FileFault } from "./bad-file.js";
import { countLineBreaks } from "./decode-text.js";
import { checkValueCount } from "./limits.js";

export interface JsonValue {
  kind: "object" | "array" | "string" | "literal";
  line: number;
  /** The value as the file spells it. */
  source: string;
  /** Its key, when it is a member of an object; otherwise "". */
  key: string;
  children: readonly JsonValue[];
}

/** A cell is at most this deep: wrapper, array, row, cell. What lies inside a cell is checked but not kept. */
const CELL_DEPTH = 3;
const MAX_DEPTH = 200;
const NO_CHILDREN: readonly JsonValue[] = [];

const SPACE_AND_COMMENTS = /\s*(?:\/\/[^\n]*\s*)*/y;
/** Python writes NaN and Infinity, though JSON has neither. */
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|NaN|-?Infinity/y;
const STRING_MARK = /["\\\n]/g;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
/** A string, or else white space, a comment or a trailing comma. */
const STRING_OR_LAYOUT = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+|\/\/[^\n]*|,(?=\s*(?:\/\/[^\n]*\n\s*)*[\]}])/g;

/**
 * The top-level values of a JSON or JSON Lines text. `JSON.parse` alone will not do: on Node 20 it rounds long numbers,
 * hides repeated keys, and gives no line for a value or for most errors.
 */
export function jsonValues(text: string): JsonValue[] {
  return new JsonScanner(text).all();
}

/** The content of a string's source that the scanner has accepted. */
export function stringContent(source: string): string {
  if (!source.includes("\\")) return source.slice(1, -1);
  // A raw tab is not valid JSON, but can mean only one thing.
  return String(JSON.parse(source.replace(/[^ -\uffff]/g, (control) => JSON.stringify(control).slice(1, -1))));
}

/** A value's source with no layout, and one spelling of each escape. Parsing it instead would round long numbers. */
export function compact(source: string, contentOf = stringContent): string {
  return source.replace(STRING_OR_LAYOUT, (_, string?: string) => (string ? JSON.stringify(contentOf(string)) : ""));
}

class JsonScanner {
  private readonly text: string;
  private offset = 0;
  private line = 1;
  private kept = 0;
  /** The line on which the innermost open array or object starts. */
  private openLine = 1;

  constructor(text: string) {
    this.text = text;
  }

  all(): JsonValue[] {
    const values: JsonValue[] = [];
    while (this.peek() !== undefined) {
      values.push(this.value("", 0));
      this.accept(",");
    }
    return values;
  }

  private value(key: string, depth: number): JsonValue {
    if (depth > MAX_DEPTH) throw new FileFault(`The JSON is over ${MAX_DEPTH} levels deep. Flatten it.`, this.line);
    if (depth <= CELL_DEPTH) checkValueCount(++this.kept);
    const first = this.peek();
    const { offset, line } = this;
    const kind = first === "{" ? "object" : first === "[" ? "array" : first === '"' ? "string" : "literal";
    let children = NO_CHILDREN;
    if (kind === "string") this.string();
    else if (kind !== "literal") children = this.children(kind, depth);
    else if (!this.match(LITERAL)) throw this.unexpected("a value");
    return { kind, line, source: this.text.slice(offset, this.offset), key, children };
  }

  private children(kind: "object" | "array", depth: number): JsonValue[] {
    const close = kind === "object" ? "}" : "]";
    const children: JsonValue[] = [];
    const outerLine = this.openLine;
    this.openLine = this.line;
    this.offset++;
    while (!this.accept(close)) {
      const child = this.value(kind === "object" ? this.key() : "", depth + 1);
      if (depth < CELL_DEPTH) children.push(child);
      if (!this.accept(",") && this.peek() !== close) throw this.unexpected(`"," or "${close}"`);
    }
    this.openLine = outerLine;
    return children;
  }

  private key(): string {
    if (this.peek() !== '"') throw this.unexpected("a key in double quotes");
    const key = stringContent(this.string());
    if (!this.accept(":")) throw this.unexpected('":"');
    return key;
  }

  private string(): string {
    const start = this.offset++;
    for (;;) {
      STRING_MARK.lastIndex = this.offset;
      this.offset = STRING_MARK.test(this.text) ? STRING_MARK.lastIndex - 1 : this.text.length;
      const mark = this.text[this.offset];
      if (mark === '"') return this.text.slice(start, ++this.offset);
      if (mark !== "\\") {
        throw new FileFault("A JSON string is not closed. Add the quote, and write a line break as \\n.", this.line);
      }
      if (!this.match(ESCAPE)) {
        const written = this.text.slice(this.offset, this.offset + 2);
        throw new FileFault(`${written} is not a JSON escape. Write each backslash as \\\\.`, this.line);
      }
    }
  }

  /** Skips white space and comments, and gives the next character. */
  private peek(): string | undefined {
    const start = this.offset;
    this.match(SPACE_AND_COMMENTS);
    this.line += countLineBreaks(this.text, start, this.offset);
    return this.text[this.offset];
  }

  private accept(character: string): boolean {
    const found = this.peek() === character;
    if (found) this.offset++;
    return found;
  }

  private match(pattern: RegExp): boolean {
    pattern.lastIndex = this.offset;
    const found = pattern.test(this.text);
    if (found) this.offset = pattern.lastIndex;
    return found;
  }

  private unexpected(wanted: string): FileFault {
    if (this.offset === this.text.length) {
      return new FileFault("The file ends before the JSON that starts here is closed. Complete it.", this.openLine);
    }
    const found = quote(this.text.slice(this.offset, this.offset + 20).replace(/\n.*/s, ""));
    // A JSON Lines row that was cut short shows only when the next row starts.
    const orClose = this.text.startsWith("\n{", this.offset - 1) ? `, or close line ${this.openLine}` : "";
    return new FileFault(`This is not valid JSON: expected ${wanted} at ${found}. Correct it${orClose}.`, this.line);
  }
}
