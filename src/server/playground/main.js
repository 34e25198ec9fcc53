import { chatChunks, hasKey, useKey } from "./api.js";
import { byId } from "./dom.js";
import { describeSpec, hasOffers, listOffers, listStrategies } from "./offers.js";
import { readRequest, showAnswerFields } from "./request.js";
import { RunCard } from "./run-card.js";

const MAX_ANNOUNCED_LENGTH = 40;

/** Stops the run that is under way, if one is. */
let running;
let runCount = 0;

function showError(error) {
  const needsKey = error?.code === "invalid_api_key";
  const message = needsKey ? hasKey() && "That key is wrong." : error?.message;
  byId("error").textContent = message || "";
  byId("error").hidden = !message;
  for (const box of byId("ask-form").elements) box.ariaInvalid = box.id === error?.field ? "true" : null;
  if (needsKey) byId("key-form").hidden = false;
  if (needsKey || error?.field) byId(error.field ?? "key").focus();
}

/** A disabled button would lose the focus. */
function setRunning(controller, status) {
  running = controller;
  byId("ask").ariaDisabled = String(running !== undefined);
  byId("stop").ariaDisabled = String(running === undefined);
  byId("status").textContent = status;
}

async function load() {
  await listOffers();
  showError();
  if (!byId("key-form").hidden || document.activeElement === document.body) byId("question").focus();
  byId("key-form").hidden = true;
}

/** Gives what to announce. */
async function follow(run, signal) {
  const { request } = run;
  const body = { ...request, stream: true, thinkfold: { ...request.thinkfold, events: true, candidates: true } };
  let reply = "";
  let result;
  for await (const { choices, thinkfold } of chatChunks(body, signal)) {
    reply += choices[0]?.delta.content ?? "";
    if (thinkfold?.events) run.branches.take(thinkfold.events);
    else result = thinkfold ?? result;
    const begun = thinkfold?.events?.findLast(({ type }) => type === "cascade");
    if (begun) byId("status").textContent = `Stage ${begun.stage}: ${begun.strategy} on ${begun.model}…`;
  }
  run.finish(result, reply);
  const isShort = result.answer !== null && result.answer.length <= MAX_ANNOUNCED_LENGTH;
  return isShort ? `${run.name} answered ${result.answer}` : `${run.name} is done.`;
}

async function ask() {
  if (!hasOffers()) await load();
  if (running) return;
  const request = readRequest();
  const run = new RunCard(++runCount, request);
  showError();
  setRunning(new AbortController(), "Working…");
  run.show();
  const { signal } = running;
  try {
    setRunning(undefined, await follow(run, signal));
  } catch (error) {
    setRunning(undefined, signal.aborted ? "Stopped." : "");
    if (signal.aborted) return run.breakOff("Stopped.");
    if (run.branches.cards > 0) run.breakOff("It failed before it had an answer.");
    else {
      run.card.remove();
      runCount--;
    }
    // The server was started again with other models.
    if (error.code === "model_not_found") await listOffers();
    throw error;
  }
}

byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  useKey(byId("key").value);
  load().catch(showError);
});
byId("ask-form").addEventListener("submit", (event) => {
  event.preventDefault();
  ask().catch(showError);
});
byId("stop").addEventListener("click", () => running?.abort());
document.addEventListener("keydown", ({ key, ctrlKey, metaKey, repeat, target }) => {
  if (key === "Escape") running?.abort();
  const isShortcut = key === "Enter" && (ctrlKey || metaKey) && !repeat && target.matches("textarea");
  if (isShortcut) byId("ask-form").requestSubmit();
});
// A double click's second half would ask again, or land on whatever the first half moved under the pointer.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not(#stop), summary")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
byId("kind").addEventListener("change", showAnswerFields);
byId("model").addEventListener("change", () => listStrategies().catch(showError));
byId("spec").addEventListener("input", describeSpec);
byId("strategy").addEventListener("change", () => {
  byId("spec").value = byId("strategy").value;
  describeSpec();
});
// A browser may restore the form after a reload.
window.addEventListener("pageshow", showAnswerFields);
load().catch(showError);
