//! Kwit's HTTP API and console.
