import type { Message } from "./prompt.js";

/** An image is PNG, JPEG, GIF or WebP: its bytes, or a base64 data URL. */
export type QuestionPart =
  | { type: "text"; text: string }
  | { type: "image"; image: Uint8Array | string }
  | { type: "image_url"; image_url: { url: string; detail?: string | undefined } };

/** A message as a caller gives it. Only a user's may have images, and only a remote model takes them. */
export interface QuestionMessage {
  role: Message["role"];
  content: string | readonly QuestionPart[];
}
