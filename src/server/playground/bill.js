/** What a run cost, in all and by model. */
import { counted, element, grouped, rounded, titled } from "./dom.js";

const COLUMNS = [
  ["Prompt", "promptTokens", grouped],
  ["Generated", "generatedTokens", grouped],
  ["Verifier", "verifierTokens", grouped],
  ["Cost", "cost", rounded],
];

function billTable(usage) {
  const columns = COLUMNS.filter(([, key]) => (key === "verifierTokens" ? usage[key] > 0 : key in usage));
  const heading = (text, scope) => Object.assign(element("th", "", text), { scope });
  const row = ([name, bill]) => {
    const cells = columns.map(([, key, format]) => element("td", "", key in bill ? format(bill[key]) : "no price"));
    return element("tr", "", heading(name, "row"), ...cells);
  };
  const head = element("tr", "", ...["Model", ...columns.map(([title]) => title)].map((text) => heading(text, "col")));
  const rows = Object.entries(usage.byModel).map(row);
  const total = rows.length > 1 && element("tfoot", "", row(["All", usage]));
  return element("table", "", element("thead", "", head), element("tbody", "", ...rows), total);
}

export function billPart({ usage, seconds, seed }) {
  const { promptTokens, generatedTokens, verifierTokens, cachedTokens, chainTokens, cost, estimated } = usage;
  const total = [
    (estimated ? "About " : "") + counted(promptTokens + generatedTokens + verifierTokens, "token"),
    cost !== undefined && `cost ${rounded(cost)}`,
    `${seconds.toFixed(1)} s`,
  ];
  const notes = [
    cachedTokens > 0 && `Cached: ${grouped(cachedTokens)} of the prompt's tokens.`,
    `Longest chain: ${counted(chainTokens, "token")}.`,
    `Seed: ${seed}.`,
  ];
  return titled(
    "Bill",
    "bill",
    element("p", "total", total.filter(Boolean).join(", ")),
    billTable(usage),
    element("p", "muted", notes.filter(Boolean).join(" ")),
  );
}

/** The server sends no bill for a run that did not end. */
export function partialBillPart(generatedTokens) {
  const total = `At least ${counted(generatedTokens, "generated token")}, and the prompt`;
  return titled("Bill", "bill", element("p", "total", total));
}
