// Compiled with `tsc --strict` beside `kwit.d.ts`, which openapi-typescript generates from Kwit's document.
// A line after `@ts-expect-error` must be refused, or the compilation fails.

import type { components, operations, webhooks } from "./kwit";

export type Event = components["schemas"]["Event"];
type Posted = webhooks["event"]["post"]["requestBody"]["content"]["application/json"];
type Listed = operations["list_events"]["responses"][200]["content"]["application/json"]["items"][number];

export function describe(event: Event): string {
  switch (event.type) {
    case "invoice.accepted": {
      // Always sent, so it may be null but not undefined.
      const networkId: string | null = event.data.network_id;
      return `${event.data.number} is ${networkId}`;
    }
    case "invoice.rejected":
    case "invoice.blocked":
    case "invoice.dead_letter":
      return event.data.problem?.next_step ?? event.data.state;
    case "invoice.cancelled":
    case "invoice.resolved":
    case "invoice.reopened":
    case "invoice.receipt_ready":
      return event.data.number;
    case "invoice.status":
      return event.data.status.code;
    case "copy.updated":
    case "response.updated":
      return event.data.state;
    case "inbox.received":
      return event.data.roles.join();
    case "alert.raised":
      return `${event.data.severity}: ${event.data.message}`;
    default: {
      const unhandled: never = event;
      return unhandled;
    }
  }
}

export const describeBoth = (posted: Posted, listed: Listed): string => describe(posted) + describe(listed);

export function mistakes(event: Posted): void {
  // @ts-expect-error: only some types of event have it.
  event.data.number;
  // @ts-expect-error: there is no such type.
  event.type === "invoice.paid";
  if (event.type === "invoice.accepted") {
    // @ts-expect-error: it is a field of an alert.
    event.data.severity;
    // @ts-expect-error: it may be null.
    event.data.network_id.length;
  }
  if (event.type === "alert.raised") {
    // @ts-expect-error: it is a field of an invoice.
    event.data.state;
  }
}
