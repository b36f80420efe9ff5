//! Reading, checking and writing the invoice formats that Kwit delivers.
