/** Between a reply's content and the parts of its stream. */
import type {
  LanguageModelV3Content,
  LanguageModelV3Reasoning,
  LanguageModelV3StreamPart,
  LanguageModelV3Text,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";

/** These tell of the stream, or announce a tool call that later comes whole. */
const NOT_CONTENT = /^(?:stream-start|response-metadata|finish|raw|ping|error|tool-input-.*)$/;

/** Gathers a stream into the content that `doGenerate` would have given. */
export class ContentBuilder {
  readonly content: LanguageModelV3Content[] = [];
  private readonly blocks = new Map<string, Block>();

  add(part: LanguageModelV3StreamPart): void {
    const [, type, stage] = /^(text|reasoning)-(start|delta|end)$/.exec(part.type) ?? [];
    if (type !== "text" && type !== "reasoning") {
      if (!NOT_CONTENT.test(part.type)) this.content.push(part as LanguageModelV3Content);
      return;
    }
    const { id, delta = "", providerMetadata } = part as BlockPart;
    const key = `${type} ${id}`;
    let block = this.blocks.get(key);
    if (!block) {
      block = { type, text: "" } as Block;
      this.blocks.set(key, block);
      this.content.push(block);
    }
    block.text += delta;
    if (providerMetadata) block.providerMetadata = providerMetadata;
    if (stage === "end") this.blocks.delete(key);
  }
}

type Block = LanguageModelV3Text | LanguageModelV3Reasoning;

interface BlockPart {
  id: string;
  delta?: string;
  providerMetadata?: SharedV3ProviderMetadata;
}

export function contentPartsOf(content: LanguageModelV3Content, index: number): LanguageModelV3StreamPart[] {
  if (content.type === "text" || content.type === "reasoning") {
    const { type, text, providerMetadata } = content;
    const id = String(index);
    return [
      { type: `${type}-start`, id, providerMetadata },
      { type: `${type}-delta`, id, delta: text },
      { type: `${type}-end`, id, providerMetadata },
    ];
  }
  if (content.type !== "tool-call") return [content];
  const { toolCallId: id, toolName, input, providerExecuted, dynamic } = content;
  return [
    { type: "tool-input-start", id, toolName, providerExecuted, dynamic },
    { type: "tool-input-delta", id, delta: input },
    { type: "tool-input-end", id },
    content,
  ];
}
