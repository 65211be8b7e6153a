import { dismiss, notices } from "../state/notices.ts";
import { IconButton } from "../widgets/buttons.tsx";

export function Notices() {
  return (
    <div class="notices" aria-live="polite">
      {notices.value.map((notice) => (
        <div key={notice} class={`notice ${notice.kind}`} role={notice.kind === "error" ? "alert" : "note"}>
          <div>
            {notice.lines.map((line, index) => (
              <p key={index}>{line}</p>
            ))}
            {notice.actions.map(({ label, run }) => (
              <button
                key={label}
                onClick={() => {
                  dismiss(notice);
                  run();
                }}
              >
                {label}
              </button>
            ))}
          </div>
          <IconButton icon="close" label="Dismiss" onClick={() => dismiss(notice)} />
        </div>
      ))}
    </div>
  );
}
