// The recorded pools, by family: those of one task share their questions, so they are left out together.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Grader } from "../../dist/eval/execute/grader.js";
import { questionIn, recordedOf } from "../../dist/eval/pools/recorded.js";
import { openPools } from "../../dist/eval/pools/sources.js";
import { bareNames } from "../../dist/session/named-model.js";
import { ResultCache } from "../../dist/storage/result-cache.js";

const FAMILIES = {
  AIME24: /^qwen3-probes.*aime24\.json$|^best-of-infinity.*aime2024/,
  MATH: /^best-of-infinity.*math500|^(qwen25math-rm|llama1b-prm).*\.jsonl$/,
  GSM8K: /^gpt4omini-gsm8k.*\.jsonl$/,
  MultiArith: /^smollm2-multiarith.*\.jsonl$/,
  CRUXEval: /^beyond-maths.cruxeval/,
  Dates: /^beyond-maths.dates/,
  Sentences: /^beyond-maths.sentences/,
};

/** Few questions get many shuffles. */
const shufflesFor = (questions) => Math.max(5, Math.min(50, Math.ceil(2000 / questions)));

/** Each pool with its questions, read as `replay` reads them. */
export async function* poolsIn(folder) {
  const files = readdirSync(folder, { recursive: true }).sort();
  const shared = { grader: new Grader({}, bareNames({})), cache: new ResultCache() };
  for (const [family, pattern] of Object.entries(FAMILIES)) {
    for (const file of files.filter((name) => pattern.test(name))) {
      const [recorded] = await recordedOf(await openPools([join(folder, file)]), {}, shared.grader);
      const questions = recorded.ids.map((id) => {
        const { replayer, marks } = questionIn(recorded, id, {}, shared);
        return { replayer: replayer(shufflesFor(recorded.ids.length)), marks };
      });
      const name = recorded.file.model
        ? `${recorded.model}, ${recorded.dataset}`
        : file.replace(/^beyond-maths.|\.jsonl$/g, "");
      const choices = Number(/(\d+)-classes/.exec(file)?.[1]);
      yield { family, name, choices, questions };
      recorded.file.close();
    }
  }
  await shared.grader.close();
}
