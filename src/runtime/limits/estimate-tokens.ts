export const CHARACTERS_A_TOKEN = 4;

/** For a text that its provider has not counted. */
export const estimateTokens = (characters: number): number => Math.ceil(characters / CHARACTERS_A_TOKEN);
