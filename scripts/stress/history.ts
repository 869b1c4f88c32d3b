// What the clients did and saw. Nothing here, in model.ts or in check.ts imports the product.

/** What a lookup shows of one error. */
export interface View {
  state: string;
  seen: number;
  fix: string | undefined;
  failed: string[];
}

export interface Write {
  /** Unique, and carried in the call's own text, so that it can be found in Postgres. A fix's text is its id. */
  id: string;
  /** One error of one project. */
  subject: string;
  kind: "sighting" | "code fix" | "action fix" | "failed fix";
  sentAt: number;
  /** Absent when no answer came, and then it may take effect at any later time, or never. */
  acknowledgedAt?: number;
  /** It never reached the gateway, or was turned away at the door. */
  isRefused?: boolean;
  /** What a sighting's answer said that memory held just before it. */
  before?: View;
}

export interface Read {
  subject: string;
  sentAt: number;
  answeredAt: number;
  view: View;
}

export interface History {
  writes: Write[];
  reads: Read[];
}

/** What the gateway holds once it is at rest. */
export interface Aftermath {
  /** The id of each event in Postgres, in each project's order. */
  stored: string[];
  /** By subject. */
  objects: Map<string, View>;
  rebuilt: Map<string, View>;
}
