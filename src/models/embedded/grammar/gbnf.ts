/** Writes GBNF, the grammar format of llama.cpp. */

/** Code points, both ends included. */
export type Range = readonly [low: number, high: number];

/** Past about this many characters, the rest of a schema becomes "any JSON value". */
const MAX_SIZE = 400_000;

function spell(code: number): string {
  const character = String.fromCodePoint(code);
  if (/[\w {}:,<>/]/.test(character)) return character;
  return code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\U${code.toString(16).padStart(8, "0")}`;
}

export function literal(text: string): string {
  return `"${Array.from(text, (character) => spell(character.codePointAt(0) as number)).join("")}"`;
}

export function characterClass(ranges: readonly Range[]): string {
  return `[${ranges.map(([low, high]) => (low === high ? spell(low) : `${spell(low)}-${spell(high)}`)).join("")}]`;
}

export const either = (options: readonly string[]): string => `(${options.join(" | ")})`;

export class GrammarRules {
  private readonly bodies = new Map<string, string>();
  private size = 0;

  get isFull(): boolean {
    return this.size > MAX_SIZE;
  }

  /** Counts work, or rules that llama.cpp will make, against the limit. */
  spend(size: number): void {
    this.size += size;
  }

  /** A name to use now and to define later. */
  reserve(): string {
    return this.define(`r${this.bodies.size}`, "");
  }

  define(name: string, body: string): string {
    this.bodies.set(name, body);
    this.spend(body.length);
    return name;
  }

  add(body: string): string {
    return this.define(this.reserve(), body);
  }

  grammar(root: string): string {
    return [["root", root], ...this.bodies].map(([name, body]) => `${name} ::= ${body}\n`).join("");
  }
}
