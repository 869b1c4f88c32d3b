import { digest } from "../../../core/digest.ts";
import css from "./style.css";
import theme from "./theme.css";

export interface Asset {
  path: string;
  type: string;
  text: string;
}

/** Named by its content, so that a browser can keep it for good. */
function createAsset(extension: string, type: string, text: string): Asset {
  return { path: `/assets/${digest(text).slice(0, 12)}.${extension}`, type, text };
}

export function createStylesheet(...parts: string[]): Asset {
  return createAsset("css", "text/css; charset=utf-8", [theme, ...parts].join("\n"));
}

export const STYLE = createStylesheet(css);
export const ICON = createAsset(
  "svg",
  "image/svg+xml",
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#0f766e"/>
  <circle cx="19.5" cy="16" r="6.5" fill="#fff"/><circle cx="12.5" cy="16" r="6.5" fill="#fff" opacity=".5"/></svg>`,
);
