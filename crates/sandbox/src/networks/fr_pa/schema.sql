CREATE TABLE IF NOT EXISTS fr_pa_tokens (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS fr_pa_flows (
    id INTEGER PRIMARY KEY,
    company TEXT NOT NULL,
    tracking_id TEXT,
    submitted_at INTEGER NOT NULL,
    final_at INTEGER NOT NULL,
    outgoing INTEGER NOT NULL,
    -- The uniqueness key, set for accepted invoices only.
    claim TEXT,
    claimed_until INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS fr_pa_flows_by_time ON fr_pa_flows (company, final_at);
CREATE INDEX IF NOT EXISTS fr_pa_flows_by_tracking_id ON fr_pa_flows (company, tracking_id, final_at);
CREATE INDEX IF NOT EXISTS fr_pa_flows_by_claim ON fr_pa_flows (claim);
CREATE TABLE IF NOT EXISTS fr_pa_bodies (flow INTEGER PRIMARY KEY, body BLOB NOT NULL);
