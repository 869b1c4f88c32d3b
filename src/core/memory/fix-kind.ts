import type { FixText } from "./events.ts";

const LEAD_IN = /^(?:(?:i |just )?(?:run|ran):? )?[`$ ]*(?:sudo )?/i;

const ACTIONS: readonly RegExp[] = [
  /^(?:npm|pnpm|yarn|bun) (?:i|ci|install|rebuild)\b/,
  /^(?:python3? -m )?(?:pip3?|pipx|uv pip|uv|poetry|pipenv|conda) (?:install|sync)\b/,
  /^(?:apt|apt-get|brew|dnf|yum|winget|choco|gem|bundle|composer|cargo|go|nvm) install\b/,
  /^(?:docker(?:[ -]compose)?|systemctl|brew services|service \S+) (?:up|start|restart)\b/,
  /^(?:re)?(?:start|install)(?:ed)? (?:the |your |local )*(?:\S+ )?(?:server|service|daemon|database|dependencies)\W*$/i,
];

/** An action can never be demoted by the error coming back, so anything doubtful is taken for code. */
export function guessFixKind(text: string): FixText["kind"] {
  const command = text.trim().replace(LEAD_IN, "");
  const standsAlone = !/\n|\b(?:and|then)\b/.test(command);
  return standsAlone && ACTIONS.some((action) => action.test(command)) ? "action" : "code";
}
