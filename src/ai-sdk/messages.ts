/** Between the AI SDK's prompts and ours. */
import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3Prompt,
  LanguageModelV3ToolResultOutput,
} from "@ai-sdk/provider";
import type { Message, ToolCall } from "../runtime/prompt.js";
import { isObject } from "../support/json-value.js";
import { inlineTextOf } from "./attachments.js";

/** What a message was made from. A wrapped model gets that back, with its files, signatures and provider options. */
const ORIGIN = Symbol("origin");
type Traced = Message & { [ORIGIN]?: { message: LanguageModelV3Message; content: string } };

/** A correction's prompts are new messages, which take the question's attachments along. */
const FILE = Symbol("file");
type Attachment = Record<string, unknown> & { [FILE]?: LanguageModelV3FilePart };

export type Attach = (file: LanguageModelV3FilePart) => Record<string, unknown>;

function textOf(parts: readonly { type: string; text?: string }[], separator: string, wanted = "text"): string {
  return parts.flatMap(({ type, text }) => (type === wanted ? [text] : [])).join(separator);
}

/** The SDK hands a part's metadata back in the next step, as its options. */
function keptOn(
  { providerOptions }: Pick<LanguageModelV3Message, "providerOptions">,
  name: "callFields" | "turnFields",
): Pick<Message, "extra"> | undefined {
  const extra = providerOptions?.thinkfold?.[name];
  return isObject(extra) ? { extra } : undefined;
}

function outputText(output: LanguageModelV3ToolResultOutput): string {
  if (output.type === "execution-denied") return output.reason ?? "The call was not allowed.";
  if (output.type === "content") return textOf(output.value, "\n");
  return output.type === "text" || output.type === "error-text" ? output.value : JSON.stringify(output.value);
}

function convert(message: LanguageModelV3Message, attach: Attach | undefined): Message[] {
  switch (message.role) {
    case "system":
      return [{ role: "system", content: message.content }];
    case "user": {
      const parts = message.content.map((part) => {
        const text = attach && part.type === "file" ? inlineTextOf(part) : undefined;
        return text === undefined ? part : { type: "text" as const, text };
      });
      const attachments = parts.flatMap((part) =>
        part.type === "file" ? [attach?.(part) ?? { type: "file", [FILE]: part }] : [],
      );
      return [{ role: "user", content: textOf(parts, "\n"), ...(attachments.length ? { attachments } : {}) }];
    }
    case "assistant": {
      const toolCalls = message.content.flatMap((part): ToolCall[] =>
        part.type === "tool-call" && !part.providerExecuted
          ? [
              {
                id: part.toolCallId,
                name: part.toolName,
                arguments: JSON.stringify(part.input ?? {}),
                ...keptOn(part, "callFields"),
              },
            ]
          : [],
      );
      const turn: Message = { role: "assistant", content: textOf(message.content, "") };
      if (toolCalls.length === 0) return [turn];
      // A turn that calls tools is not over, so its thought goes back with it.
      const thought = attach && textOf(message.content, "", "reasoning");
      const kept = message.content.map((part) => keptOn(part, "turnFields")?.extra).find(Boolean);
      const extra = thought ? { reasoning_content: thought, ...kept } : kept;
      return [{ ...turn, toolCalls, ...(extra && { extra }) }];
    }
    case "tool": {
      const results = message.content.flatMap((part): Message[] =>
        part.type === "tool-result"
          ? [{ role: "tool", content: outputText(part.output), toolCallId: part.toolCallId, name: part.toolName }]
          : [],
      );
      // One that only approves a provider's own tool must still reach that provider.
      return results.length > 0 || attach ? results : [{ role: "tool", content: "", toolCallId: "approval" }];
    }
  }
}

/** Without `attach` the messages are for a wrapped model, which reads its files from the originals. */
export function toMessages(prompt: LanguageModelV3Prompt, attach?: Attach): Message[] {
  return prompt.flatMap((message) =>
    convert(message, attach).map((made): Traced => ({ ...made, [ORIGIN]: { message, content: made.content } })),
  );
}

function plain({ role, content, attachments = [] }: Message): LanguageModelV3Message {
  if (role === "system") return { role, content };
  const files = attachments.flatMap((attachment: Attachment) => attachment[FILE] ?? []);
  return { role: role === "assistant" ? role : "user", content: [...files, { type: "text", text: content }] };
}

/** Gives back the originals, with whatever instruction has been added to their ends. */
export function toPrompt(messages: readonly Traced[]): LanguageModelV3Prompt {
  return messages.flatMap((message, index): LanguageModelV3Prompt => {
    const origin = message[ORIGIN];
    if (!origin || !message.content.startsWith(origin.content)) return [plain(message)];
    const original = origin.message;
    // Several tool results come from one message.
    const fresh = original === messages[index - 1]?.[ORIGIN]?.message && original.role === "tool" ? [] : [original];
    const text = message.content.slice(origin.content.length);
    if (text === "") return fresh;
    if (original.role === "system") return [{ ...original, content: message.content }];
    if (original.role === "tool") return [...fresh, plain({ role: "user", content: text.trim() })];
    return [{ ...original, content: [...original.content, { type: "text", text }] } as LanguageModelV3Message];
  });
}
