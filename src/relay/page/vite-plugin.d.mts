/** Captures pages that load straight from Vite, as Tauri's and Electron's do. Idle unless `dejabug serve` started Vite. */
export default function dejabug(): { name: string; apply: "serve" };
