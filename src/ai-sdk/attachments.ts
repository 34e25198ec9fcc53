import type { LanguageModelV3FilePart } from "@ai-sdk/provider";
import { fieldsOf } from "../models/remote/fields.js";
import { InputError } from "../support/errors.js";
import { quote } from "../support/suggest.js";

const AUDIO_FORMATS = new Map([
  ["audio/wav", "wav"],
  ["audio/mpeg", "mp3"],
  ["audio/mp3", "mp3"],
]);

/** Version 7 of the SDK has files that are given as text. */
export function inlineTextOf({ data }: LanguageModelV3FilePart): string | undefined {
  const { type, text } = fieldsOf(data);
  return type === "text" && typeof text === "string" ? text : undefined;
}

/** A file as a content part of OpenAI's. The SDK has downloaded any URL by now, as the provider claims to read none. */
export function attachmentOf({ data, mediaType, filename }: LanguageModelV3FilePart): Record<string, unknown> {
  const base64 = data instanceof Uint8Array ? Buffer.from(data).toString("base64") : data;
  if (typeof base64 !== "string") {
    throw new InputError("unsupported", "A file must be given as bytes, base64 or a URL, not as a reference.");
  }
  if (/^image\b/.test(mediaType)) {
    // Servers read the kind of an image from its bytes, but refuse a wildcard.
    const type = /^image\/\w/.test(mediaType) ? mediaType : "image/jpeg";
    return { type: "image_url", image_url: { url: `data:${type};base64,${base64}` } };
  }
  const format = AUDIO_FORMATS.get(mediaType);
  if (format) return { type: "input_audio", input_audio: { data: base64, format } };
  if (mediaType === "application/pdf") {
    return {
      type: "file",
      file: { filename: filename ?? "file.pdf", file_data: `data:${mediaType};base64,${base64}` },
    };
  }
  throw new InputError(
    "unsupported",
    `A file of type ${quote(mediaType)} cannot be sent. Send an image, a PDF, WAV or MP3, or put its text in the prompt.`,
  );
}
