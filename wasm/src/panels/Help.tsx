import { useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { isHelpOpen, SHORTCUTS } from "../shortcuts.ts";
import { IconButton } from "../widgets/buttons.tsx";

export function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = () => (isHelpOpen.value = false);
  useSignalEffect(() => (isHelpOpen.value ? dialog.current?.showModal() : dialog.current?.close()));
  return (
    <dialog class="help" ref={dialog} onClose={close} aria-label="Help">
      <header>
        <h2>Keyboard shortcuts</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <dl>
        {SHORTCUTS.map(([label, keys]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
      <p>
        In the viewport, drag to orbit, right-drag to pan and scroll to zoom. Pause, then drag a hand or a foot to pin
        it.
      </p>
      <p>
        In a lane, drag to add a span or change one, and double-click to remove it. Scroll to zoom, with Shift to pan.
      </p>
      <p>
        Your files stay in this page's memory, and are gone when you close it.{" "}
        <a href="licences.txt" target="_blank" rel="noreferrer">
          Licences
        </a>
      </p>
    </dialog>
  );
}
