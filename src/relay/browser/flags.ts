const FEATURES_OFF = [
  // These contact Google's servers.
  "AutofillServerCommunication",
  "CertificateTransparencyComponentUpdater",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "Translate",
  // This would load a page that the guard has not seen.
  "Prerender2",
];

/** The browser refuses this port without trying it. */
const NOWHERE = "https://127.0.0.1:0";

/** A profile's settings. The 2 turns off the loading of pages in advance. */
export const PREFERENCES = { net: { network_prediction_options: 2 }, signin: { allowed_on_next_startup: false } };

export function buildFlags(profile: string, needsPort: boolean): string[] {
  return [
    "--headless=new",
    `--user-data-dir=${profile}`,
    "--remote-debugging-pipe",
    ...(needsPort ? ["--remote-debugging-port=0"] : []),
    // Chrome refuses to start as root with its sandbox on.
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    "--no-first-run",
    "--no-default-browser-check",
    "--no-pings",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    `--disable-features=${FEATURES_OFF.join(",")}`,
    "--metrics-recording-only",
    // No flag stops it asking for components that it needs, or for the Google accounts that are signed in.
    `--component-updater=url-source=${NOWHERE}`,
    `--gaia-url=${NOWHERE}`,
    // Or the system would ask for the user's keychain.
    "--password-store=basic",
    "--use-mock-keychain",
    // Dev servers sign their own certificates.
    "--allow-insecure-localhost",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--mute-audio",
    "about:blank",
  ];
}
