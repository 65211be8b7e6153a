import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { catalogue } from "../state/catalogue.ts";
import { openFiles } from "../state/opening.ts";

/** The whole window takes files. */
export function DropZone() {
  const isOver = useSignal(false);
  useEffect(() => {
    addEventListener("dragover", (event) => {
      isOver.value = event.dataTransfer?.types.includes("Files") ?? false;
      if (isOver.value) event.preventDefault();
    });
    addEventListener("dragleave", (event) => (isOver.value &&= event.relatedTarget !== null));
    addEventListener("drop", (event) => {
      isOver.value = false;
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      void openFiles([...event.dataTransfer.files], "either");
    });
  }, []);
  return (
    <div class="drop-zone" hidden={!isOver.value}>
      <strong>Drop motions and avatars</strong>
      <p>{catalogue.value?.suffixes.join("  ")}</p>
    </div>
  );
}
