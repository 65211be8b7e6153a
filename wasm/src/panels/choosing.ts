import { openFiles, type Use } from "../state/opening.ts";

/** It offers every file, since the engine knows files by their content too. */
export function chooseFiles(use: Use): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.addEventListener("change", () => void openFiles([...(input.files ?? [])], use));
  input.click();
}
