# From the project's root: docker build --platform linux/amd64 -f deploy/Dockerfile -t driftd .
FROM mambaorg/micromamba:2 AS build
USER root
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY Makefile environment.yml ./
COPY scripts/toolchain.sh scripts/
RUN make toolchain
COPY . .
RUN make package

FROM debian:bookworm-slim
RUN --mount=from=build,source=/src/build/dist,target=/dist \
    apt-get update && apt-get install -y --no-install-recommends /dist/driftd_*.deb && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/driftd driftd
ENV STATE_DIRECTORY=/var/lib/driftd
USER 10001:10001
WORKDIR /var/lib/driftd
VOLUME /var/lib/driftd
EXPOSE 9747
ENTRYPOINT ["driftd"]
CMD ["serve", "-c", "/etc/driftd/driftd.yaml"]
