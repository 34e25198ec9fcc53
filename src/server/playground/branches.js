/** One card a branch, kept up to date from a run's events and settled by its result. */
import { counted, element } from "./dom.js";
import { drafterNames, scoreNotes } from "./scores.js";

/** A tree search drops branches at every step, so only the latest stay on the page. */
const MAX_DROPPED = 64;
/** A branch that is let go after one of these had more to say. */
const UNFINISHED = ["released", "until", "step", "thought"];

const textOf = ({ inherited, own }) => inherited + own;
const bare = (text) => text.replace(/<\/?think>|\s/g, "");

export class Branches {
  all = new Map();
  dropped = [];
  cards = 0;
  generatedTokens = 0;

  constructor(fold) {
    this.fold = fold;
    this.list = fold.querySelector("ol");
  }

  take(events) {
    const changed = new Set();
    for (const event of events) if ("branch" in event) changed.add(this.apply(event, this.get(event.branch)));
    for (const branch of changed) this.draw(branch);
    for (const { card } of this.dropped.splice(0, Math.max(0, this.dropped.length - MAX_DROPPED))) card.remove();
    this.drawCount();
  }

  /** The events do not say which samples voted, nor show the text of a forced answer's cue. The result does. */
  settle(result) {
    const { candidates, answer, trace, usage } = result;
    const notes = scoreNotes(result);
    const hasModels = new Set(candidates.map(({ model }) => model)).size > 1;
    this.generatedTokens = usage.generatedTokens;
    const left = new Set([...this.all.values()].filter(({ card }) => card));
    for (const [index, candidate] of candidates.entries()) {
      const { text, thinking = "", status, tokens } = candidate;
      const whole = bare(thinking + text);
      const shared = (branch) => {
        const seen = bare(textOf(branch));
        let length = 0;
        while (length < seen.length && seen[length] === whole[length]) length++;
        return length - Math.abs(branch.tokens - tokens);
      };
      const branch = [...left].sort((a, b) => shared(b) - shared(a))[0] ?? this.get(Symbol());
      left.delete(branch);
      const own = [thinking, text].filter(Boolean).join("\n\n");
      const isWinner = status !== "dropped" && answer !== null && candidate.answer === answer;
      Object.assign(branch, {
        inherited: "",
        own,
        tokens,
        fate: status,
        answer: candidate.answer,
        note: [hasModels && candidate.model, notes[index], candidate.fault].filter(Boolean).join("\n"),
        isWinner,
        isParent: false,
      });
      this.draw(branch);
      if (!branch.card.isConnected) this.list.append(branch.card);
    }
    for (const branch of left) {
      // To read a label's probability takes a token on a branch of its own, which is counted in the sample's.
      if (branch.tokens <= 1 && drafterNames(result).includes("direct")) {
        branch.card.hidden = true;
        continue;
      }
      const fate = trace ? "remark" : branch.finish === "end" ? "no vote" : "dropped";
      this.draw(Object.assign(branch, { fate }));
    }
    this.drawCount();
  }

  stop() {
    for (const branch of this.all.values())
      if (branch.fate === "growing") this.draw(Object.assign(branch, { fate: "stopped" }));
    this.drawCount();
  }

  get(id) {
    if (!this.all.has(id)) this.all.set(id, { inherited: "", own: "", tokens: 0 });
    return this.all.get(id);
  }

  apply(event, branch) {
    switch (event.type) {
      case "fork": {
        const parent = this.get(event.from);
        parent.isParent = true;
        return Object.assign(branch, { inherited: textOf(parent), tokens: parent.tokens });
      }
      case "extend":
        return Object.assign(branch, { fate: "growing", before: { own: branch.own, tokens: branch.tokens } });
      case "token":
        this.generatedTokens = event.generatedTokens;
        return Object.assign(branch, { own: branch.own + event.text, tokens: branch.tokens + 1 });
      case "restart":
        return Object.assign(branch, branch.before);
      case "segment":
        branch.finish = event.finish;
        branch.tokens = (branch.before?.tokens ?? 0) + event.tokens;
        if (branch.fate === "growing") branch.fate = "waiting";
        return branch;
      case "release":
        if (branch.fate) branch.fate = this.fateOf(branch);
        branch.isReleased = true;
        return branch;
      default:
        return branch;
    }
  }

  fateOf({ fate, finish }) {
    if (finish === "failed") return "failed";
    if (fate === "growing" || UNFINISHED.includes(finish)) return "dropped";
    return finish === "end" || finish === "stop" ? "finished" : "dropped";
  }

  draw(branch) {
    const { fate, inherited, own, tokens, answer, note = "", isWinner, isParent, isReleased } = branch;
    if (!fate) return;
    branch.card ??= this.newCard();
    const { card } = branch;
    const isNewlyDropped = fate === "dropped" && !card.classList.contains("dropped");
    card.className = `branch ${fate.replace(" ", "-")}${isWinner ? " won" : ""}`;
    // Its text lives on in the branches that were forked from it.
    card.hidden = Boolean(isParent && isReleased);
    if (isNewlyDropped && !("answer" in branch)) this.dropped.push(branch);
    const said = answer == null || fate === "dropped" ? "" : `: ${answer}`;
    card.querySelector(".fate").textContent = `${fate.replace("-", " ")}${said}`;
    card.querySelector(".tokens").textContent = counted(tokens, "token");
    card.querySelector(".score").textContent = note;
    card.querySelector(".inherited").textContent = inherited;
    card.querySelector(".own").textContent = own;
  }

  newCard() {
    const name = element("strong", "", `#${++this.cards}`);
    const head = element("p", "head", name, element("span", "fate clipped"), element("span", "tokens"));
    const text = element("pre", "", element("span", "inherited"), element("span", "own"));
    this.fold.hidden = false;
    return this.list.appendChild(element("li", "", head, element("p", "score"), element("div", "scroller", text)));
  }

  drawCount() {
    const shown = [...this.all.values()].filter(({ card }) => card && !card.hidden);
    const some = (fate) => {
      const { length } = shown.filter((branch) => branch.fate === fate);
      return length > 0 ? [`${length} ${fate}`] : [];
    };
    const counts = [...some("growing"), ...some("dropped"), counted(this.generatedTokens, "token")];
    this.fold.querySelector(".count").textContent = counts.join(", ");
  }
}
