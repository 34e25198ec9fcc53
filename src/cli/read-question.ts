import type { QuestionPart } from "../runtime/question.js";
import { MAX_PROMPT_CHARACTERS } from "../session/check.js";
import { InputError } from "../support/errors.js";
import { ImageFault, readImageFile } from "../support/images.js";
import { printable } from "../support/printable.js";
import { badFile, FileFault } from "../tables/bad-file.js";
import { decodeText } from "../tables/decode-text.js";

/** No encoding takes more than four bytes for a character. */
const MAX_BYTES = 4 * MAX_PROMPT_CHARACTERS;

/** The question on standard input. */
export async function readQuestion(encoding: string | undefined): Promise<string> {
  if (process.stdin.isTTY) {
    throw new InputError("bad-question", 'There is no question. Ask one: thinkfold ask "What is 6 times 7?"');
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BYTES) {
      throw new InputError("bad-question", `The question is over ${MAX_PROMPT_CHARACTERS} characters. Shorten it.`);
    }
    chunks.push(chunk);
  }
  try {
    return decodeText(Buffer.concat(chunks), encoding).trim();
  } catch (error) {
    throw error instanceof FileFault ? badFile("Standard input", error) : error;
  }
}

export function imagePart(path: string): QuestionPart {
  try {
    return { type: "image", image: readImageFile(path) };
  } catch (error) {
    throw error instanceof ImageFault ? new InputError("bad-file", printable(`${path} ${error.message}`)) : error;
  }
}
