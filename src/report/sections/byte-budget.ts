import { whole } from "../../support/format.js";
import { type Html, html } from "../html.js";

/** These sum to well under the page's 20 MB, and the questions get the rest. */
export const MAX_SECTION_BYTES = { list: 400_000, tables: 2_000_000, chart: 2_200_000, legend: 40_000 };

/** Keeps a section under a size. Gives the items, with `false` for each that did not fit, and a note of those. */
export function withinBytes(
  bytes: number,
  items: readonly Html[],
  things: string,
  elsewhere = "",
): [items: (Html | false)[], note: Html | false] {
  let left = bytes;
  const kept = items.map((item) => {
    const size = item.bytes;
    if (size > left) return false;
    left -= size;
    return item;
  });
  const omitted = kept.filter((item) => !item).length;
  const note = html`<p class="left-out">To keep the page small, ${whole(omitted)} of the ${things} were left out. ${elsewhere}</p>`;
  return [kept, omitted > 0 && note];
}
