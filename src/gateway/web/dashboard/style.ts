import { createStylesheet } from "../pages/assets.ts";
import activity from "./activity/activity.css";
import connect from "./connect/connect.css";
import error from "./error/error.css";
import errors from "./errors/errors.css";
import overview from "./overview/overview.css";
import parts from "./parts/parts.css";
import relays from "./relays/relays.css";
import settings from "./settings/settings.css";
import shell from "./shell.css";

export const DASHBOARD_STYLE = createStylesheet(
  shell,
  parts,
  overview,
  connect,
  errors,
  error,
  activity,
  relays,
  settings,
);
