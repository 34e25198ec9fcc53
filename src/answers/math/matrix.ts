import { readAmount } from "./amount.js";
import { closingIndex, splitOutside } from "./brackets.js";
import { combine, constant } from "./quantity.js";
import { add, fraction, isDefined, multiply, type Scalar } from "./scalar.js";
import type { MathTokens } from "./tokens.js";
import type { Amount, MatrixValue } from "./value.js";

type Rows = readonly (readonly Amount[])[];

// A vmatrix is left out: it is a determinant.
const BEGIN = /^\\begin ?\{(?:[pbB]?matrix|smallmatrix|array)\}$/;
const ZERO: Amount = { kind: "amount", quantity: constant(fraction(0)) };
const MAX_MULTIPLICATIONS = 216;

/** Reads a matrix, a multiple of one, or sums and products of those. */
export function readMatrix(written: MathTokens): MatrixValue | undefined {
  if (!written.some((token) => BEGIN.test(token))) return undefined;
  const tokens = written.filter((_, index) => !isBracketOfMatrix(written, index));
  const { parts, found } = splitOutside(tokens, ["+", "-"]);
  let total: Rows | undefined;
  for (const [index, part] of parts.entries()) {
    if (index === 0 && part.length === 0) continue;
    const term = readTerm([found[index - 1] ?? "+", ...part]);
    total = term && total ? sumOf(total, term) : term;
    if (!total) return undefined;
  }
  const isComputable = total?.flat().every((cell) => cell.quantity.samples.some(isDefined));
  return total && isComputable ? { kind: "matrix", rows: total } : undefined;
}

function isBracketOfMatrix(tokens: MathTokens, index: number): boolean {
  const token = tokens[index] ?? "";
  if (/^[([]$/.test(token)) return BEGIN.test(tokens[index + 1] ?? "");
  return /^[)\]]$/.test(token) && (tokens[index - 1] ?? "").startsWith("\\end");
}

function readTerm(tokens: MathTokens): Rows | undefined {
  let start = tokens.findIndex((token) => BEGIN.test(token));
  if (start < 0) return undefined;
  const coefficient = readAmount([...tokens.slice(0, tokens[start - 1] === "*" ? start - 1 : start), "(", "1", ")"]);
  let result: Rows | undefined;
  while (start < tokens.length) {
    const end = closingIndex(tokens, start);
    const rows = end > 0 && BEGIN.test(tokens[start] ?? "") ? readRows(tokens.slice(start, end)) : undefined;
    result = rows && result ? productOf(result, rows) : rows;
    if (!result) return undefined;
    start = end + (tokens[end + 1] === "*" ? 2 : 1);
  }
  // Cells that are left as written keep the rounding tolerance of their decimals.
  if (tokens[0] === "+" && BEGIN.test(tokens[1] ?? "")) return result;
  return coefficient && result?.map((row) => row.map((cell) => join(coefficient, cell, multiply)));
}

function readRows([begin, ...body]: MathTokens): Rows | undefined {
  const hasColumnSpec = begin?.includes("array") && body[0] === "{";
  const lines = splitOutside(body.slice(hasColumnSpec ? closingIndex(body, 0) + 1 : 0), ["\\cr"]).parts;
  const cells = lines.filter((line) => line.length > 0).map((line) => splitOutside(line, ["&"]).parts);
  const width = cells[0]?.length;
  const rows = cells.map((row) => row.flatMap((cell) => readAmount(cell) ?? []));
  const isComplete = rows.every((row, index) => row.length === width && cells[index]?.length === width);
  return width && isComplete ? rows : undefined;
}

function sumOf(a: Rows, b: Rows): Rows | undefined {
  if (a.length !== b.length || a[0]?.length !== b[0]?.length) return undefined;
  return a.map((row, i) => row.map((cell, j) => join(cell, b[i]?.[j] ?? ZERO, add)));
}

function productOf(a: Rows, b: Rows): Rows | undefined {
  if (a[0]?.length !== b.length || a.length * b.length * (b[0]?.length ?? 0) > MAX_MULTIPLICATIONS) return undefined;
  const cellAt = (row: readonly Amount[], j: number): Amount =>
    row.reduce((total, cell, k) => join(total, join(cell, b[k]?.[j] ?? ZERO, multiply), add), ZERO);
  return a.map((row) => (b[0] ?? []).map((_, j) => cellAt(row, j)));
}

function join(a: Amount, b: Amount, apply: (a: Scalar, b: Scalar) => Scalar): Amount {
  return { kind: "amount", quantity: combine(a.quantity, b.quantity, apply) };
}
