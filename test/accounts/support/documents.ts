import { inject } from "vitest";
import { unique } from "../../support/users.ts";
import { CALLBACK } from "./oauth.ts";

/** Publishes a Client ID Metadata Document. */
export async function publish(metadata = {}, response = {}) {
  const { origin, control } = inject("documents");
  const path = `/${unique("client")}.json`;
  const id = origin + path;
  const serve = (fields = {}, how = {}) => {
    const body = JSON.stringify({ client_id: id, client_name: "Published app", redirect_uris: [CALLBACK], ...fields });
    return fetch(control + path, { method: "PUT", body: JSON.stringify({ body, ...how }) });
  };
  await serve(metadata, response);
  return { id, serve, fetches: async () => Number(await (await fetch(control + path, { method: "POST" })).text()) };
}
