//! Kwit's connectors and the transport that meters their calls.
