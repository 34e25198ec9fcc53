import { shortHash } from "../../support/hash.js";
import { quote } from "../../support/suggest.js";
import { FileFault, type PlaceUnit } from "../../tables/bad-file.js";

/** Hands out the ids of one dataset, which may span several files. */
export class IdRegistry {
  private readonly lines = new Map<string, number>();
  private readonly copies = new Map<string, number>();

  /** A row's own id, or where that is empty, one made from its question. */
  take(own: string, question: string, line: number, unit: PlaceUnit): string {
    const id = own || this.derive(question);
    const earlier = this.lines.get(id);
    if (earlier !== undefined) {
      const fix = "Give each row its own, name another column with --id-column, or rename this one.";
      throw new FileFault(`The id ${quote(id)} is also that of ${unit} ${earlier}. ${fix}`, line);
    }
    this.lines.set(id, line);
    return id;
  }

  private derive(question: string): string {
    const hash = shortHash(question);
    const copy = (this.copies.get(hash) ?? 0) + 1;
    this.copies.set(hash, copy);
    return copy === 1 ? hash : `${hash}-${copy}`;
  }
}
