# The image that deploy/kubernetes names: sleet-server, the commands, the library and its modules.
#
#   buildah build --tag sleet:0.4.0 .        (or podman build, or docker build -f Containerfile)
#
# BASE may name another image of Debian or Ubuntu.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/packages/library.txt scripts/packages/build.txt /lists/
# Of A|B in a list, this takes A. CPack finds what the package depends on with dpkg-dev and file.
RUN apt-get update && grep -ohE '^[^#| ]+' /lists/* | \
    xargs apt-get install --yes --no-install-recommends dpkg-dev file
COPY . .
RUN cmake --preset deb -G Ninja && cmake --build --preset deb --parallel "$(nproc)"

FROM ${BASE}
RUN --mount=type=bind,from=build,source=/source/build/presets/deb,target=/built \
    apt-get update && \
    apt-get install --yes --no-install-recommends /built/sleet_*.deb ca-certificates && \
    rm -rf /var/lib/apt/lists/*
USER 65532:65532
EXPOSE 7070 7379
ENTRYPOINT ["sleet-server"]
