import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { randomStream } from "../../src/support/random.js";
import { temporaryFolder } from "./tiny-files.js";

/** Questions of every difficulty, on which a right thought is the longer one: the reverse of the default policy. */
export async function poolFavouringLength(questions: number, samples = 12, name = "pool.jsonl") {
  const random = randomStream(1);
  const lines = Array.from({ length: questions }, (_, id) => {
    const ease = random();
    const drawn = Array.from({ length: samples }, () => {
      const isRight = random() < ease;
      const answer = isRight ? id : id + 1 + Math.floor(random() * 3);
      return { answer, tokens: Math.round(80 + 40 * random() + (isRight ? 25 : 0)) };
    });
    return `${JSON.stringify({ id, question: `Question ${id}?`, answer: id, samples: drawn })}\n`;
  });
  const path = join(await temporaryFolder(), name);
  await writeFile(path, lines.join(""));
  return path;
}
