/** A question with the conversation and the images that go with it. */
import type { Message } from "../runtime/prompt.js";
import type { QuestionMessage } from "../runtime/question.js";
import { digest } from "../support/digest.js";
import { imageUrlOf } from "../support/images.js";
import { isInstructed } from "../task/chat.js";
import type { DatasetTurn, PosedQuestion } from "./dataset.js";

type Surrounded = Pick<PosedQuestion, "earlier" | "images" | "later" | "request">;

/** Only these fields of a row may reach a model. */
export function posedPart({
  id,
  question,
  format,
  code,
  earlier,
  images,
  later,
  request,
}: PosedQuestion): PosedQuestion {
  return { id, question, format, code, earlier, images, later, request };
}

export const turnsOf = ({ question, earlier = [], images = [], later = [] }: PosedQuestion): DatasetTurn[] => [
  ...earlier,
  { role: "user", content: question, images },
  ...later,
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

/** The conversation as a client of `serve` sends it. */
export function requestMessages(posed: PosedQuestion): Message[] {
  return turnsOf(posed).map(({ images, ...message }) => {
    const attachments = images.map(({ bytes, detail }) => ({
      type: "image_url",
      image_url: { url: imageUrlOf(bytes()), ...(detail && { detail }) },
    }));
    return attachments.length > 0 ? { ...message, attachments } : message;
  });
}

/** Whether it goes to a model with no instruction or examples of ours. */
export function isSentAsIs(posed: PosedQuestion): boolean {
  const { request, format } = posed;
  return request !== undefined && !(format && isInstructed(turnsOf(posed), request.reply, format));
}

/** A hash of all that is sent beside the question. Undefined where nothing is, and stored keys then leave it out. */
export function contextHash({ earlier = [], images = [], later = [], request }: Surrounded): string | undefined {
  const hashes = (some: DatasetTurn["images"]): string[] => some.map(({ hash, detail = "" }) => hash + detail);
  const ifAny = (fields: object): object[] => (Object.keys(fields).length > 0 ? [fields] : []);
  const partsOf = ({ role, content, images, ...rest }: DatasetTurn): unknown[] => [
    ...[role, content, hashes(images)],
    ...ifAny(rest),
  ];
  const more = [...later.map(partsOf), ...ifAny(request?.reply ?? {})];
  if (earlier.length === 0 && images.length === 0 && more.length === 0) return undefined;
  return digest([earlier.map(partsOf), hashes(images), ...more]);
}

/** The question as stored keys and pools hold it. */
export function storedPart(
  posed: PosedQuestion,
): Omit<PosedQuestion, keyof Surrounded> & { context: string | undefined; asIs: true | undefined } {
  const { id, question, format, code } = posed;
  return { id, question, format, code, context: contextHash(posed), asIs: isSentAsIs(posed) || undefined };
}
