// A strategy of your own, tried on a scripted model: node examples/scripted.js
import { sample, solve, vote } from "thinkfold";
import { scriptedModel } from "thinkfold/testing";

/** Draws two samples, and a third only if they disagree. */
async function bestOfThree(run) {
  const candidates = await sample(run, 2);
  const outcome = vote(run, candidates);
  return outcome.confidence === 1 ? outcome : vote(run, [...candidates, ...(await sample(run, 1))]);
}

const model = scriptedModel(["The answer is: 41", "The answer is: 42", "The answer is: 42"]);
const { answer, candidates } = await solve("What is 6 times 7?", { model, strategy: bestOfThree });
console.log(`${answer} after ${candidates.length} samples`);
