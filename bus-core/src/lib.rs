//! Topics, schemas, rings and demand: the part of the orbus bus that every node shares.
