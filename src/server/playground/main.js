import { chatChunks, fetchModels, useKey } from "./api.js";
import { Branches } from "./branches.js";
import { byId } from "./dom.js";
import { showRounds } from "./rounds.js";
import { clearVerdict, showVerdict } from "./verdict.js";

/** What `/v1/models` says of each id. */
let offers = [];
let running;

function showError(error) {
  byId("error").textContent = error?.message ?? "";
  byId("error").hidden = !error;
}

function strategiesOf(model) {
  const all = offers.filter(({ summary }) => summary);
  const own = all.filter((offer) => offer.model === model);
  // Of a long list, only the first models come with their strategies.
  return own.length > 0 ? own : all.filter((offer) => offer.model === all[0].model);
}

function describeSpec() {
  const nameOf = (spec) =>
    spec
      .trim()
      .toLowerCase()
      .replace(/[@:][^+]*/g, "");
  const offer = strategiesOf(byId("model").value).find(
    ({ strategy }) => nameOf(strategy) === nameOf(byId("spec").value),
  );
  byId("strategy").value = offer?.strategy ?? "";
  byId("summary").textContent = offer ? `${offer.summary}.` : "";
}

function listStrategies() {
  const options = strategiesOf(byId("model").value).map(({ strategy }) => new Option(strategy.split("@")[0], strategy));
  byId("strategy").replaceChildren(...options);
  describeSpec();
}

async function load() {
  try {
    offers = (await fetchModels()).map(({ thinkfold }) => thinkfold);
  } catch (error) {
    if (!error.needsKey) return showError(error);
    if (!byId("key-form").hidden) showError(new Error("That key is wrong."));
    byId("key-form").hidden = false;
    return byId("key").focus();
  }
  showError();
  byId("key-form").hidden = true;
  byId("model").replaceChildren(
    ...[...new Set(offers.map(({ model }) => model))].map((model) => new Option(model, model)),
  );
  const specs = [
    offers[0]?.strategy,
    ...offers.map(({ strategy }) => strategy).filter((spec) => spec?.startsWith("cons@")),
  ];
  byId("spec").value ||= specs.find((spec) => spec && spec !== "none") ?? "single";
  listStrategies();
  byId("question").focus();
}

async function follow(branches, signal) {
  const body = {
    model: byId("model").value,
    messages: [{ role: "user", content: byId("question").value }],
    stream: true,
    thinkfold: { strategy: byId("spec").value, events: true, candidates: true },
  };
  let reply = "";
  let result;
  for await (const { choices, thinkfold } of chatChunks(body, signal)) {
    reply += choices[0]?.delta.content ?? "";
    if (thinkfold?.events) branches.take(thinkfold.events);
    else result = thinkfold ?? result;
  }
  if (!result) throw new Error("The reply broke off. Ask again.");
  branches.generatedTokens = result.usage.generatedTokens;
  branches.settle(result);
  showVerdict(result, reply);
  showRounds(result.trace);
}

async function ask() {
  running = new AbortController();
  const branches = new Branches();
  showError();
  clearVerdict();
  showRounds();
  byId("ask").textContent = "Stop";
  byId("status").textContent = "Working…";
  try {
    await follow(branches, running.signal);
    byId("status").textContent = "Done.";
  } catch (error) {
    branches.stop();
    byId("status").textContent = running.signal.aborted ? "Stopped." : "";
    if (!running.signal.aborted) showError(error);
    if (error.needsKey) byId("key-form").hidden = false;
  }
  byId("ask").textContent = "Ask";
  running = undefined;
}

byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  useKey(byId("key").value);
  load();
});
byId("ask-form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (running) running.abort();
  else ask();
});
document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Escape") running?.abort();
  const isShortcut = key === "Enter" && (ctrlKey || metaKey) && target === byId("question");
  if (isShortcut && !running) byId("ask-form").requestSubmit();
});
byId("model").addEventListener("change", listStrategies);
byId("spec").addEventListener("input", describeSpec);
byId("strategy").addEventListener("change", () => {
  byId("spec").value = byId("strategy").value;
  describeSpec();
});
load();
