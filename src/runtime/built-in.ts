/**
 * The fixed texts that thinkfold itself puts into prompts. They are known by value, as a mark on a message would be
 * copied along when a user's text is added to it.
 */
const TEXTS = new Set<string>();

/** Only for text that holds nothing of a user's: what a model computes from it may be written to disk. */
export function builtIn(text: string): string {
  TEXTS.add(text);
  return text;
}

export const isBuiltIn = (text: string): boolean => TEXTS.has(text);
