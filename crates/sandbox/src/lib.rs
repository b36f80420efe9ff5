//! Simulated e-invoice networks, with scripted faults and a ledger.
