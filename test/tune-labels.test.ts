/** `tune` on a run of `direct`, and `direct` under what it writes. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { tunePolicy } from "../src/eval/tuning/tune-policy.js";
import { ScriptedModel } from "../src/models/scripted.js";
import { handleFor } from "../src/session/handles.js";
import { bareNames } from "../src/session/named-model.js";
import { solve } from "../src/session/solve.js";
import { uniformAt } from "../src/support/random.js";
import { evaluated } from "./support/evaluations.js";
import { CLI, startNode } from "./support/processes.js";
import { temporaryFolder } from "./support/tiny-files.js";

const choices = ["billing", "shipping"];

/** It tells odd tickets, about shipping, from even ones, but always finds billing likelier. */
function biased(name = "biased") {
  const scripted = new ScriptedModel(() => " billing");
  const reading = (sequence, ticket) => {
    const [generate, fork] = [sequence.generate.bind(sequence), sequence.fork.bind(sequence)];
    const shipping = (ticket % 2 === 1 ? 0.2 : 0.01) * (1 + uniformAt(1, ticket));
    const alternatives = [1 - shipping, shipping].map((p, at) => ({ text: ` ${choices[at]}`, logprob: Math.log(p) }));
    sequence.fork = () => reading(fork(), ticket);
    sequence.generate = (request, listener) =>
      generate(request, { ...listener, token: (text) => listener.token(text, {}, undefined, { alternatives }) });
    return sequence;
  };
  const connect = async () => {
    const connection = await scripted.connect();
    const open = (prompt) => reading(connection.open(prompt), Number(/\d+/.exec(prompt.messages.at(-1).content)));
    return { ...connection, open };
  };
  return handleFor({ connect }, { name });
}

const tickets = (count) =>
  Array.from({ length: count }, (_, id) => ({ id: `t${id}`, question: `Ticket ${id}`, answer: choices[id % 2] }));

async function runOn(data, options = {}, out?) {
  const folder = out ?? join(await temporaryFolder(), "run");
  await evaluated(data, { models: [biased()], strategies: ["direct"], choices, ...options }, folder);
  return folder;
}

const tuned = (run, options = {}) => tunePolicy([run], { folds: 2, ...options }, bareNames({}));

test("tune corrects the bias from direct's rows alone, and the policy holds only where it was tuned", async () => {
  const run = await runOn(tickets(40));
  const policy = join(run, "policy.json");
  const { stdout } = await startNode([CLI, "tune", run, "--out", policy]).ended;
  expect(stdout).toMatch(/direct, untuned +50\.0% \(.*\ndirect, tuned +100\.0% \(.*\nBetter by +\+50\.0 \(/);

  const ask = (more = {}) => solve("Ticket 101", { model: biased(), choices, policy, ...more });
  expect(await ask({ policy: undefined, strategy: "direct" })).toMatchObject({ answer: "billing" });
  const text = "The answer is: shipping";
  expect(await ask()).toMatchObject({ strategy: "direct", text, confidenceKind: "calibrated", warnings: [] });
  expect(await ask({ choices: [...choices, "other"] })).toMatchObject({
    ...{ answer: "billing", confidenceKind: "estimated" },
    warnings: [expect.stringContaining("answers of another kind")],
  });

  expect(await ask({ choices: ["Billing", "Shipping"] })).toMatchObject({ answer: "Shipping" });
  await expect(ask({ model: biased("another") })).rejects.toThrow(/tuned on "biased", not on/);

  // Rows that the policy has corrected are no evidence of the model's bias.
  const { labels } = await tuned(run);
  await runOn(tickets(40), { policy }, run);
  expect((await tuned(run)).labels).toEqual(labels);
});

test("a run with pools too gives one policy for auto and for direct", async () => {
  const { file } = await tuned(await runOn(tickets(12), { strategies: ["direct", "cons@2"] }), { shuffles: 1 });
  expect(file).toMatchObject({ samples: 2, labels: { bias: { shipping: expect.toSatisfy((offset) => offset > 0) } } });
  const { warnings } = await solve("Ticket 1", { model: biased(), choices, policy: file, strategy: "direct" });
  expect(warnings).toEqual([]);
});

test("a model whose probabilities do not help is said to be one", async () => {
  const swapped = tickets(20).map((ticket, id) => ({ ...ticket, answer: choices[(id + 1) % 2] }));
  expect((await tuned(await runOn(swapped))).labels.warnings[0]).toContain("say next to nothing");
});

test("too few questions and several models are refused, and a choice that is never right is named", async () => {
  await expect(tuned(await runOn(tickets(9)))).rejects.toThrow("Tuning needs 10 different questions, and there are 9.");
  const billing = tickets(20).filter(({ answer }) => answer === "billing");
  const run = await runOn(billing, { models: [biased("a"), biased("b")] });
  await expect(tuned(run)).rejects.toThrow('direct ran on "a", "b". Name one with --model.');
  const { labels } = await tuned(run, { model: "b" });
  expect(labels.tunedOn).toEqual({ models: ["b"], tasks: ["choices: billing, shipping"] });
  expect(labels.warnings[0]).toContain('No gold answer is "shipping"');
});
