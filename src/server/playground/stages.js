/** A cascade's stages: what each answered, and how sure it was against what it needed. */
import { element, titled, toldApart } from "./dom.js";

const STAGE_ENDINGS = {
  answered: "Accepted",
  unsure: "Not sure enough, so it handed on",
  failed: "Its model failed, so it handed on",
  limited: "It met a limit",
};

function signalText([name, least], sureness) {
  if (!(name in sureness)) return `${name} not known, needs ${least}`;
  const [has, needs] = toldApart(sureness[name], least);
  return `${name} ${has}, needs ${needs}`;
}

function stageItem({ model, strategy, answer, sureness, accept = {}, ending }, isChosen) {
  const signals = ending === "failed" ? [] : Object.entries(accept).map((entry) => signalText(entry, sureness));
  const ended = STAGE_ENDINGS[ending] + (signals.length > 0 ? ` (${signals.join("; ")})` : "");
  return element(
    "li",
    isChosen ? "won" : "",
    element("p", "clamped", `${strategy} on ${model}: `, element("strong", "said", answer ?? "no answer")),
    element("p", "muted", ended),
  );
}

export function stagesPart({ stages, stage }) {
  if (!stages) return undefined;
  const items = stages.map((each, index) => stageItem(each, index + 1 === stage));
  return titled(stage ? `Stage ${stage} gave the answer` : "Stages", "stages", element("ol", "", ...items));
}
