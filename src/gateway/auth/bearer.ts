export { bearerToken } from "./authenticate.ts";
