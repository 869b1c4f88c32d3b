import { createStylesheet } from "../../pages/assets.ts";
import activity from "./activity.css";
import connect from "./connect.css";
import error from "./error.css";
import errors from "./errors.css";
import overview from "./overview.css";
import parts from "./parts.css";
import relays from "./relays.css";
import settings from "./settings.css";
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
