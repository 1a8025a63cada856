# From the repository's root: docker build --file deploy/docker/Dockerfile --tag manyply .

# The first needs Rust and a C compiler. The second needs a C library that is no older than the first's.
ARG BUILD_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin manyply && mkdir /empty

FROM ${RUNTIME_IMAGE}
COPY --from=build /source/target/release/manyply /usr/local/bin/manyply
# A new volume takes the owner of the folder that it is mounted on.
COPY --from=build --chown=10001:10001 /empty /var/lib/manyply
USER 10001:10001
WORKDIR /var/lib/manyply
EXPOSE 7650
# Every command ends tidily on Ctrl-C, while a first process ignores a SIGTERM that it does not handle.
STOPSIGNAL SIGINT
ENTRYPOINT ["/usr/local/bin/manyply"]
CMD ["--help"]
