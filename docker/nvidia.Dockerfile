# Kernelgate for NVIDIA GPUs: CUDA and OpenCL. Build from the repository's root: see docs/ci.md.
# The two images must have the same Python, and CUDA 13.
ARG BUILD_BASE=docker.io/nvidia/cuda:13.0.1-devel-ubuntu24.04
ARG BASE=docker.io/nvidia/cuda:13.0.1-base-ubuntu24.04

# Ubuntu's archive drops superseded versions, so a pinned package would soon break the build.
# hadolint global ignore=DL3008

FROM ${BUILD_BASE} AS build
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates g++ python3-dev python3-venv \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
# By default PyCUDA links cuRAND, which the final image lacks.
RUN echo "CUDA_ENABLE_CURAND = False" > /etc/aksetup-defaults.py \
    && python3 -m venv /opt/kernelgate \
    && /opt/kernelgate/bin/pip install --no-cache-dir "/source[cpu,cuda]" \
    && /opt/kernelgate/bin/python -c \
        "from kernelgate.recording.library import install_layer; install_layer()"

FROM ${BASE}
# The container toolkit mounts NVIDIA's OpenCL library, but not the file that registers it.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3 \
    && rm -rf /var/lib/apt/lists/* \
    && install -d /etc/OpenCL/vendors /src \
    && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd \
    && install -d -m 1777 /reports
COPY --from=build /opt/kernelgate /opt/kernelgate

# Caches go under HOME, and /tmp is writable whatever --user is given.
ENV PATH=/opt/kernelgate/bin:$PATH HOME=/tmp NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000:1000
WORKDIR /src
ENTRYPOINT ["kernelgate"]
CMD ["run", "gpu", "--out", "/reports"]
