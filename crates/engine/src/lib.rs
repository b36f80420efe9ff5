//! Kwit's intake, workers, quota, alerts and webhooks.
