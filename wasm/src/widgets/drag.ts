const SLACK_PIXELS = 3; // so that a click is not a drag

interface Steps {
  move(event: PointerEvent): void;
  end?(): void;
}

/** Follows the pointer that went down, wherever it goes, until it is let go. */
export function drag(down: PointerEvent, { move, end }: Steps): void {
  down.stopPropagation();
  const ended = new AbortController();
  const options = { signal: ended.signal };
  let isMoving = false;
  const follow = (event: PointerEvent) => {
    if (event.pointerId !== down.pointerId || down.button !== 0) return;
    isMoving ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > SLACK_PIXELS;
    if (isMoving) move(event);
  };
  const finish = () => {
    ended.abort();
    end?.();
  };
  addEventListener("pointermove", follow, options);
  addEventListener("pointerup", finish, options);
  addEventListener("pointercancel", finish, options);
}
