import { whole } from "../../support/format.js";
import { type Html, html } from "../html.js";

/** These sum to well under the page's 20 MB, and the questions get the rest. */
export const MAX_SECTION_BYTES = { list: 400_000, tables: 2_000_000, chart: 2_200_000, legend: 40_000 };

/** Keeps a section of the page under a size, and counts the items that did not fit. */
export class ByteBudget {
  #left: number;
  #refused = 0;

  constructor(bytes: number) {
    this.#left = bytes;
  }

  /** The markup, or nothing if it does not fit. */
  take(markup: Html): Html | undefined {
    const { bytes } = markup;
    if (bytes > this.#left) {
      this.#refused++;
      return undefined;
    }
    this.#left -= bytes;
    return markup;
  }

  /** Says what was left out, if anything was. */
  note(things: string, elsewhere = ""): Html | false {
    return (
      this.#refused > 0 &&
      html`<p class="left-out">To keep the page small, ${whole(this.#refused)} of the ${things} were left out. ${elsewhere}</p>`
    );
  }
}
