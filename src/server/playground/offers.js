/** The lists of models and strategies, which hold only what the server says that it can run. */
import { fetchOffers } from "./api.js";
import { byId } from "./dom.js";

/** Those of the chosen model. */
let strategies = [];

const namesIn = (spec) => spec.toLowerCase().replace(/[@:][^+]*|\s/g, "");
const offerFor = (spec) => strategies.find(({ strategy }) => namesIn(strategy) === namesIn(spec));

export const hasOffers = () => strategies.length > 0;

export function describeSpec() {
  const offer = offerFor(byId("spec").value);
  byId("strategy").value = offer?.strategy ?? "";
  byId("summary").textContent = offer ? `${offer.summary}.` : "";
}

/** The server's own, or else a vote. */
function usualSpec(own) {
  if (own && namesIn(own) !== "none" && offerFor(own.split("+")[0])) return own;
  return (offerFor("cons") ?? strategies[0])?.strategy ?? "";
}

export async function listStrategies() {
  const model = byId("model").value;
  const [plain, ...offers] = await fetchOffers(model);
  if (model !== byId("model").value) return;
  if (!plain) return listOffers();
  const spec = byId("spec");
  const wasOffered = offerFor(spec.value);
  strategies = offers;
  if (spec.value === "" || (wasOffered && !offerFor(spec.value))) spec.value = usualSpec(plain.strategy);
  const typed = Object.assign(new Option("As typed", ""), { hidden: true, disabled: true });
  byId("strategy").replaceChildren(...offers.map(({ strategy }) => new Option(namesIn(strategy), strategy)), typed);
  describeSpec();
}

export async function listOffers() {
  const offers = await fetchOffers();
  const models = [...new Set(offers.map(({ model }) => model))];
  if (models.length === 0) throw new Error("The server's upstream lists no model. Load one there, and press Ask.");
  // A cascade stands in for one of the models, which need not be the first.
  const chosen = byId("model").value || offers.find(({ strategy }) => strategy === "cascade")?.model;
  byId("model").replaceChildren(...models.map((model) => new Option(model, model, false, model === chosen)));
  await listStrategies();
}
