import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadData } from "../../src/eval/plan/load-data.js";
import { runEvaluation } from "../../src/eval/run-evaluation.js";
import { ScriptedModel } from "../../src/models/scripted.js";
import { handleFor } from "../../src/session/handles.js";
import { uniformAt } from "../../src/support/random.js";

export const sums = (count: number) =>
  Array.from({ length: count }, (_, id) => ({
    id: `q${id}`,
    question: `What is ${id} plus 100?`,
    answer: String(id + 100),
  }));

/**
 * Like a real model, it draws each reply from the branch's seed, so a sample is the same whenever it is made.
 * It is right three times in five. `fails` may throw, to stand for an outage.
 */
export function seededModel({ name = "seeded", thinking = undefined, longest = 30, fails = (_question) => {} } = {}) {
  let seed = 0;
  const script = ({ messages, text }) => {
    const number = Number(/is (\d+) plus/.exec(messages.at(-1).content)[1]);
    // Now and then it leaves the first cue blank.
    if (text.endsWith("is:") && text.length % 3 === 0) return "\n";
    if (text.endsWith("is: ")) return text.length % 2 === 0 ? "" : `${number + 100}`;
    if (text.endsWith("is:")) return ` ${number + 100 + (text.length % 2)}`;
    const draw = (position) => uniformAt(seed, position);
    const words = Array.from({ length: 1 + Math.floor(draw(0) * longest) }, (_, index) => ({
      text: " w",
      ...{
        deep: draw(10 + index) < 0.5,
        selfCertainty: Math.round(9 * draw(100 + index)),
        topConfidence: 1 + Math.round(4 * draw(200 + index)),
      },
    }));
    const answer = draw(1) < 0.6 ? number + 100 : draw(1) < 0.9 ? Math.floor(draw(2) * 3) : "unknown";
    const pieces = [...(thinking ? ["</think>"] : []), " The", " answer", " is:", ` ${answer}`, ""];
    return [...words, ...pieces.map((piece) => ({ text: piece, deep: false, selfCertainty: 1, topConfidence: 3 }))];
  };
  const scripted = new ScriptedModel(script, { thinking });
  const seeded = (track) => {
    const [generate, fork] = [track.generate.bind(track), track.fork.bind(track)];
    track.fork = () => seeded(fork());
    track.generate = (request, listener) => {
      seed = request.seed;
      // A real model measures the end-of-text token too, and a costly signal only on request.
      const token = (text, { deep = false, selfCertainty = 1, topConfidence = 3 }) =>
        listener.token(text, {
          selfCertainty,
          ...(request.measures.lens && { deep }),
          ...(request.measures.topTokens && { topConfidence }),
        });
      generate(request, { ...listener, token });
    };
    return track;
  };
  const prompts = [];
  const connect = async () => {
    const connection = await scripted.connect();
    const open = (prompt) => {
      prompts.push(prompt);
      fails(prompt.messages.at(-1).content);
      return seeded(connection.open(prompt));
    };
    return { ...connection, open };
  };
  return handleFor({ connect }, { name, prompts, spent: () => scripted.generatedTokens });
}

/** Without the page, which is slow to draw and has its own tests. */
export async function evaluated(data, options, out) {
  const all = { models: [seededModel()], strategies: ["cons@4"], shuffles: 4, ...options };
  return runEvaluation(await loadData(data, all), all, out, async () => {});
}

export const figures = ({ rows }) =>
  rows.map(({ strategy, questions, accuracy, low, high, tokens }) => [
    strategy,
    questions,
    ...[accuracy, low, high, tokens].map((x) => x.toFixed(9)),
  ]);

/** The whole lines of a run folder's one pool. */
export function poolLines(folder: string) {
  const [name] = readdirSync(join(folder, "pools"));
  const text = name === undefined ? "" : readFileSync(join(folder, "pools", name), "utf8");
  return text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
