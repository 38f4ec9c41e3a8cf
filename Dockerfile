# docker build -t assay .
# docker run --rm --gpus all --user "$(id -u)" -v "$PWD/results:/results" assay
# docs/installing.md says more.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS cuda
# A release of CUDA 12, from NVIDIA's wheels. 12.9 serves Maxwell to Blackwell, from driver 525.
ARG CUDA=12.9
# These have versions of their own, which must be those of that release.
ARG CUFFT=11.4.1 CUSOLVER=11.7.5 CUSPARSE=12.5.10
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3-pip \
    && pip install --no-cache-dir --no-deps --only-binary :all: --target /wheels \
        "nvidia-cuda-nvrtc-cu12==${CUDA}.*" "nvidia-cublas-cu12==${CUDA}.*" \
        "nvidia-cuda-runtime-cu12==${CUDA}.*" "nvidia-cuda-nvcc-cu12==${CUDA}.*" \
        "nvidia-cuda-cccl-cu12==${CUDA}.*" "nvidia-nvjitlink-cu12==${CUDA}.*" \
        "nvidia-cufft-cu12==${CUFFT}.*" "nvidia-cusolver-cu12==${CUSOLVER}.*" \
        "nvidia-cusparse-cu12==${CUSPARSE}.*" \
    && mkdir -p /opt/cuda/lib \
    && cp -r /wheels/nvidia/*/include /opt/cuda/ \
    && mv /wheels/nvidia/*/lib/libnvrtc.so.* /wheels/nvidia/*/lib/libnvrtc-builtins.so.* \
        /wheels/nvidia/*/lib/libcublas*.so.* /wheels/nvidia/*/lib/libnvJitLink.so.* \
        /wheels/nvidia/*/lib/libcufft.so.* /wheels/nvidia/*/lib/libcusolver.so.* \
        /wheels/nvidia/*/lib/libcusparse.so.* /opt/cuda/lib/ \
    && find /wheels/nvidia_cuda_nvrtc_cu12-* -iname 'license*' -type f -exec cp {} /opt/cuda/ ';' \
    && rm -rf /wheels /var/lib/apt/lists/*

FROM ${BASE} AS build
COPY ci/setup.sh /source/ci/
RUN /source/ci/setup.sh deb
COPY --from=cuda /opt/cuda/include /opt/cuda/include
COPY . /source
RUN cmake -S /source -B /build -DCUDAToolkit_ROOT=/opt/cuda \
    && cmake --build /build --parallel "$(nproc)" \
    && cpack --config /build/CPackConfig.cmake -G DEB -B /package

FROM ${BASE}
COPY --from=cuda /opt/cuda /opt/cuda
COPY --from=build /package/*.deb /tmp/
# NVIDIA's container toolkit mounts the OpenCL driver, but not the ICD file that names it.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/assay_*.deb \
        gcc libc6-dev libopenblas0-pthread libclblast1 libfftw3-double3 libfftw3-single3 \
        python3-matplotlib python3-jinja2 \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && mkdir -p /etc/OpenCL/vendors \
    && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd \
    && echo /opt/cuda/lib >/etc/ld.so.conf.d/cuda.conf \
    && ldconfig \
    && install -d -o 65532 -g 65532 /results
# "utility" brings NVML. GKE mounts the driver in /usr/local/nvidia, and runs no ldconfig.
# Every cache goes under HOME, so only /tmp and /results are written.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LD_LIBRARY_PATH=/usr/local/nvidia/lib64 HOME=/tmp
USER 65532:65532
WORKDIR /results
ENTRYPOINT ["assay"]
CMD ["run", "-d", "cuda", "-o", "/results"]
