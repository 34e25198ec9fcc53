import type { Model, ModelTraits } from "../core/model.js";

/** Loads the model, or reaches its server. */
export async function traitsOf(model: Model, signal?: AbortSignal): Promise<ModelTraits> {
  const connection = await model.connect({ signal });
  connection.close();
  return connection.traits;
}
