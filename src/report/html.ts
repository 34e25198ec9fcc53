/** Markup that is safe to write as it is. The constructor escapes nothing, so use `html` for outside text. */
export class Html {
  constructor(readonly markup: string) {}

  get bytes(): number {
    return Buffer.byteLength(this.markup);
  }
}

/** `false`, `null` and `undefined` give nothing, so that a part can be conditional. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

/** A template tag for HTML and SVG. Every value stays text, between tags or in a quoted attribute. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.map((part, index) => part + markupOf(values[index])).join(""));
}

function markupOf(content: Content): string {
  if (content === false || content === null || content === undefined) return "";
  if (content instanceof Html) return content.markup;
  if (typeof content === "object") return content.map(markupOf).join("");
  return String(content).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}

/** JSON that cannot end the script element that holds it, nor open a comment there. */
export function embeddedJson(value: unknown): Html {
  return new Html(JSON.stringify(value).replaceAll("<", "\\u003c"));
}
