//! The worker process of manyply.
