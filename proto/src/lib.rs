//! The gRPC protocol of manyply.
