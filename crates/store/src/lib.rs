//! Kwit's store, on SQLite or PostgreSQL.
