//! The scheduler and the gRPC service of manyply.
