export type ToolName = "python" | "tests" | "search";

/** A fault of the input, such as a crash, is a reply. It rejects only when the tool itself fails, or on abort. */
export type RunTool = (input: string, signal: AbortSignal) => Promise<string>;

/** Starts the reply to code that failed. */
export const TOOL_ERROR = "Error: ";

/** The whole reply of `tests` to code that gave every value which the prompt shows. */
export const TESTS_PASSED = "All examples passed.";
