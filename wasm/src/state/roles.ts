/** Humanoid roles, as people read them. */

const CONTACT_PARTS: Record<string, string> = { Foot: "heel", Toes: "toe", LowerLeg: "knee" };

export function sideOf(role: string): "left" | "right" {
  return role.startsWith("left") ? "left" : "right";
}

export function roleLabel(role: string): string {
  const words = role.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return words[0]!.toUpperCase() + words.slice(1);
}

/** Among contacts, a foot stands for its heel. */
export function contactLabel(role: string): string {
  const part = CONTACT_PARTS[role.slice(sideOf(role).length)];
  return part ? `${roleLabel(sideOf(role))} ${part}` : roleLabel(role);
}
