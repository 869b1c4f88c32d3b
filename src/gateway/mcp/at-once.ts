import { isLegacyRequest, type Server, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import * as z from "zod";

// To a client from before 2026-07-28 the SDK's handler always answers with an event stream, which in workerd costs more
// than a lookup does. Every revision lets a server answer with plain JSON, as the handler does for newer clients.

const LookupCall = z.object({ method: z.literal("tools/call"), params: z.object({ name: z.literal("lookup_error") }) });

export async function isOldStyleLookup(request: Request, parsedBody: unknown): Promise<boolean> {
  return request.method === "POST" && LookupCall.safeParse(parsedBody).success && isLegacyRequest(request, parsedBody);
}

/** The SDK still checks the headers and the message. */
export async function answerAtOnce(server: Server, request: Request, parsedBody: unknown): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody });
}
