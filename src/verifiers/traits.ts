import type { ConnectOptions, Model, ModelTraits } from "../core/model.js";

/** Loads the model, or reaches its server. */
export async function traitsOf(
  model: Model,
  signal?: AbortSignal,
  onEvent?: ConnectOptions["onEvent"],
): Promise<ModelTraits> {
  const connection = await model.connect({ signal, onEvent });
  connection.close();
  return connection.traits;
}
