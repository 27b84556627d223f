# Kernelgate with Debian's PoCL and clang. Build from the repository's root: see docs/ci.md.
# `--target tools` adds every other tool that needs no GPU.
ARG BASE=docker.io/library/debian:12-slim

# Debian's archive drops superseded versions, so a pinned package would soon break the build.
# hadolint global ignore=DL3008

FROM ${BASE} AS build
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates gcc libc6-dev python3-venv \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN python3 -m venv /opt/kernelgate \
    && /opt/kernelgate/bin/pip install --no-cache-dir "/source[headers]" \
    && /opt/kernelgate/bin/python -c \
        "from kernelgate.recording.library import install_layer; install_layer()"

FROM ${BASE} AS cpu
# The llvm backend needs clang 15 or later. Debian 12's PoCL brings the libraries of 15 anyway.
# It asks g++ for the C++ headers that the host code of a .cu file includes.
ARG CLANG=clang-15
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        "${CLANG}" g++ pocl-opencl-icd python3 \
    && rm -rf /var/lib/apt/lists/* \
    && ln -s "/usr/bin/${CLANG}" /usr/local/bin/clang \
    && useradd --uid 1000 --no-create-home --home-dir /tmp kernelgate \
    && install -d /src \
    && install -d -m 1777 /reports
COPY --from=build /opt/kernelgate /opt/kernelgate

# Caches go under HOME, and /tmp is writable whatever --user is given.
ENV PATH=/opt/kernelgate/bin:$PATH HOME=/tmp
USER 1000:1000
WORKDIR /src
ENTRYPOINT ["kernelgate"]
CMD ["run", "--target", "llvm", "--target", "opencl-cpu", "--out", "/reports"]

FROM build AS build-tools
# Intel's runtime has no extra: it is 870 MB, and under Intel's own licence.
# hadolint ignore=DL3013
RUN /opt/kernelgate/bin/pip install --no-cache-dir "/source[nvrtc]" \
        intel-cmplr-lib-rt intel-opencl-rt \
    && find /opt/kernelgate -type f ! -name '*.py' -exec touch -d @1 {} +

FROM cpu AS tools
USER 0:0
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        cmake hipcc libamdhip64-dev make mesa-opencl-icd oclgrind rocm-device-libs \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build-tools /opt/kernelgate /opt/kernelgate
# The stand-in nvcc's one-time work. Its cache goes by the times of files and folders, of which a
# saved image keeps only whole seconds.
RUN find /opt/kernelgate /usr/include /usr/local/include /usr/lib/gcc -type d \
        -exec touch -d @1 {} + \
    && kernelgate nvcc -E -x cu /dev/null -o /tmp/empty \
    && rm /tmp/empty \
    && chmod -R a+rwX /tmp/.cache
USER 1000:1000

# Last, so that a build with no --target gives the small image.
FROM cpu
