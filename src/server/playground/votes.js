/** How the answer was counted: a tally, each field's vote, or each choice's probability. */
import { counted, element, percent, rounded, titled } from "./dom.js";

function bars(rows) {
  const longest = Math.max(...rows.map(({ size }) => size));
  const items = rows.map(({ label, size, said, isWinner }) => {
    const bar = element("span", isWinner ? "bar won" : "bar");
    bar.style.width = `${longest > 0 ? (100 * size) / longest : 0}%`;
    const name = Object.assign(element("span", "clipped", label), { title: label });
    return element("li", "", name, bar, element("span", "muted", said));
  });
  return element("ol", "bars", ...items);
}

/** The bars of a vote, and a note where its winner only drew level. */
function countedVote(tally, winner) {
  const rows = tally.map(({ answer, count, weight }) => ({
    label: answer,
    size: weight,
    said: counted(count, "vote") + (weight === count ? "" : `, weight ${rounded(weight)}`),
    isWinner: answer === winner,
  }));
  const heaviest = Math.max(...rows.map(({ size }) => size));
  // Weights are sums of fractions, so equal ones may differ in their last digits.
  const leaders = rows.filter(({ size }) => size >= heaviest * (1 - 1e-9));
  const isTie = leaders.length > 1 && leaders.some(({ isWinner }) => isWinner);
  const note = `A tie between ${leaders.length} answers. The one that the strategy counted first won.`;
  return [bars(rows), isTie && element("p", "note tie", note)];
}

function tallyPart({ tally, answer, candidates }) {
  const blanks = candidates.filter((each) => each.answer === null && ["finished", "cut-off"].includes(each.status));
  const note = blanks.length > 0 && element("p", "muted", `${counted(blanks.length, "sample")} gave no answer.`);
  return titled("Tally", "tally", ...countedVote(tally, answer), note);
}

function fieldsPart(fields) {
  const spelt = (value) => JSON.stringify(value) ?? "(left out)";
  const items = Object.entries(fields).map(([path, { value, confidence, tally }]) => {
    const share = confidence !== null && element("span", "muted", ` ${percent(confidence)} of the vote`);
    const votes = tally.map((entry) => ({ ...entry, answer: spelt(entry.value) }));
    const title = element("p", "", element("strong", "", path || "(the whole value)"), `: ${spelt(value)}`, share);
    return element("li", "field", title, ...(votes.length > 1 ? countedVote(votes, spelt(value)) : []));
  });
  return titled("Fields", "fields", element("ol", "", ...items));
}

function distributionPart({ distribution, answer }) {
  const rows = Object.entries(distribution)
    .map(([label, size]) => ({ label, size, said: percent(size), isWinner: label === answer }))
    .sort((a, b) => b.size - a.size);
  return titled("Probability of each choice", "distribution", bars(rows));
}

export function votePart(result) {
  if (result.distribution) return distributionPart(result);
  if (Object.keys(result.fields ?? {}).length > 0) return fieldsPart(result.fields);
  // A lone voter's tally only repeats the answer.
  const voters = result.candidates.filter(({ status }) => status !== "dropped");
  return result.tally.length > 0 && voters.length > 1 && tallyPart(result);
}

export function overruledPart({ overruled, answer }) {
  if (!overruled) return undefined;
  const note = element("p", "note", `The vote chose ${overruled.answer}, and a correction changed that to ${answer}.`);
  return titled("Overruled vote", "overruled", note, ...countedVote(overruled.tally, overruled.answer));
}
