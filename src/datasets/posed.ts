/** A question with the conversation and the images that go with it. */
import type { QuestionMessage } from "../runtime/question.js";
import { digest } from "../support/digest.js";
import type { DatasetTurn, PosedQuestion } from "./dataset.js";

type Surrounded = Pick<PosedQuestion, "earlier" | "images">;

/** Only these fields of a row may reach a model. */
export function posedPart({ id, question, format, code, earlier, images }: PosedQuestion): PosedQuestion {
  return { id, question, format, code, earlier, images };
}

export const turnsOf = ({ question, earlier = [], images = [] }: PosedQuestion): DatasetTurn[] => [
  ...earlier,
  { role: "user", content: question, images },
];

export const imageCount = (posed: PosedQuestion): number => turnsOf(posed).flatMap(({ images }) => images).length;

export function posedMessages(posed: PosedQuestion): QuestionMessage[] {
  return turnsOf(posed).map(({ role, content, images }) => ({
    role,
    content: [
      { type: "text", text: content },
      ...images.map(({ bytes }) => ({ type: "image", image: bytes() }) as const),
    ],
  }));
}

/** A hash of the earlier turns and the images. Undefined for a question with neither, whose stored keys leave it out. */
export function contextHash({ earlier = [], images = [] }: Surrounded): string | undefined {
  if (earlier.length === 0 && images.length === 0) return undefined;
  const hashes = (some: DatasetTurn["images"]): string[] => some.map(({ hash }) => hash);
  return digest([earlier.map(({ role, content, images }) => [role, content, hashes(images)]), hashes(images)]);
}

/** The question as stored keys and pools hold it. */
export function storedPart(
  posed: PosedQuestion,
): Omit<PosedQuestion, keyof Surrounded> & { context: string | undefined } {
  const { id, question, format, code } = posed;
  return { id, question, format, code, context: contextHash(posed) };
}
