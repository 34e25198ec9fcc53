/** One run on the page: what was asked, its branches as they grow, and then its result. */
import { billPart, partialBillPart } from "./bill.js";
import { Branches } from "./branches.js";
import { byId, element } from "./dom.js";
import { roundsPart } from "./rounds.js";
import { copyPart } from "./snippets.js";
import { stagesPart } from "./stages.js";
import { answerPart, warningsPart } from "./verdict.js";
import { overruledPart, votePart } from "./votes.js";

function answerWanted({ thinkfold: { choices, answer_type: type }, response_format: format }) {
  if (format) return `Schema: ${JSON.stringify(format.json_schema.schema)}`;
  return choices ? `Choices: ${choices.join(", ")}` : type && `Answer type: ${type}`;
}

export class RunCard {
  constructor(number, request) {
    this.name = `Run ${number}`;
    this.request = request;
    this.card = byId("run").content.firstElementChild.cloneNode(true);
    this.card.ariaLabel = this.name;
    this.find(".name").textContent = this.name;
    this.find(".spec").textContent = request.thinkfold.strategy;
    this.find(".model").textContent = request.model;
    this.find(".question").textContent = request.messages[0].content;
    this.find(".wanted").textContent = answerWanted(request) ?? "";
    this.find(".remove").ariaLabel = `Remove run ${number}`;
    this.find(".remove").addEventListener("click", () => this.dismiss());
    this.branches = new Branches(this.find(".branches"));
  }

  find(selector) {
    return this.card.querySelector(selector);
  }

  /** It comes first, and the earlier runs fold their branches to make room. */
  show() {
    for (const branches of byId("runs").querySelectorAll(".branches")) branches.open = false;
    byId("runs").prepend(this.card);
    this.card.scrollIntoView({ block: "nearest" });
  }

  finish(result, reply) {
    this.find(".spec").textContent = result.strategy;
    if (result.stages) this.find(".model").textContent = `Answered by ${result.model}`;
    this.branches.settle(result);
    this.end([
      answerPart(result, reply),
      billPart(result),
      stagesPart(result),
      votePart(result),
      overruledPart(result),
      roundsPart(result),
      warningsPart(result),
      copyPart(this.request, result),
    ]);
  }

  breakOff(reason) {
    this.branches.stop();
    this.end([element("p", "part answer long", reason), partialBillPart(this.branches.generatedTokens)]);
  }

  end(parts) {
    this.find(".result").replaceChildren(...parts.filter(Boolean));
    this.find(".remove").hidden = false;
  }

  /** The focus goes to a neighbour, so that a keyboard keeps its place. */
  dismiss() {
    (this.card.nextElementSibling ?? this.card.previousElementSibling ?? byId("ask")).focus();
    this.card.remove();
  }
}
