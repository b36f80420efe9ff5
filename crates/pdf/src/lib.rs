//! Readable copies of invoices, with their QR codes.
