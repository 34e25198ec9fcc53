import { whole } from "../../support/format.js";
import { type Html, html } from "../html.js";

/** What each section may add to the page. They sum to well under its limit, and the questions get the rest. */
export const SECTION_BYTES = { list: 400_000, tables: 2_000_000, chart: 2_200_000, legend: 40_000 };

/** Counts what a section has spent, and what it had to leave out. */
export class Allowance {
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
