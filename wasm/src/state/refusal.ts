/** Taking back the one change that the engine has refused, and none of those around it. */

import { type History, history, type Work } from "./work.ts";

/** The changes since `good` are made again one by one, without those that the engine does not accept. */
export async function takeBackRefused(good: History, accepts: (work: Work) => Promise<boolean>): Promise<void> {
  const refused = history.peek();
  const known = new Set([...good.past, good.now]);
  const steps = [...refused.past, refused.now].filter((step) => !known.has(step));
  const kept = [good.now];
  for (const [index, step] of steps.entries()) {
    const [before, base] = [steps[index - 1] ?? good.now, kept.at(-1)!];
    const tried = redone(base, before, step) as Work;
    // Of several files that were dropped together, only the one on show has been refused.
    const added = tried.clips.filter(({ id }) => id !== tried.activeId && !base.clips.some((clip) => clip.id === id));
    if (steps.length > 1 && (await accepts(tried))) kept.push(tried);
    else if (added.length) kept.push({ ...base, clips: [...base.clips, ...added] });
  }
  if (history.peek() !== refused) return;
  const possible = (works: Work[]) => works.filter((work) => work !== refused.now);
  history.value = {
    past: possible([...good.past, ...kept.slice(0, -1)]),
    now: kept.at(-1)!,
    future: kept.length > 1 ? [] : possible(good.future),
  };
}

type Fields = Record<string, unknown>;

/** `base` with the change from `before` to `after`. Work is never changed in place, so equal parts are identical. */
function redone(base: unknown, before: unknown, after: unknown): unknown {
  if (before === after) return base;
  if (before === base || ![base, before, after].every((each) => each && typeof each === "object")) return after;
  if (Array.isArray(after)) {
    const twin = (list: unknown, { id }: Fields) => (list as Fields[]).find((each) => id && each.id === id);
    const again = (item: Fields) => (item.id ? redone(twin(base, item), twin(before, item), item) : item);
    return after.map(again).filter(Boolean);
  }
  const [now, was, wanted] = [base, before, after] as [Fields, Fields, Fields];
  return Object.fromEntries(
    Object.keys({ ...now, ...wanted }).map((key) => [key, redone(now[key], was[key], wanted[key])]),
  );
}
