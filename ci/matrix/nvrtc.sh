# shellcheck shell=bash
# Has each NVRTC compile every kernel of level quick, for the oldest and the newest chip that it
# knows. The driver is the tests' stand-in, whose kernels do nothing, so only compiling is judged.
# shellcheck source=ci/matrix/common.sh
source "$(dirname "$0")/common.sh"

# install FOLDER PACKAGE...: NVIDIA's own wheels.
install() {
  if [[ -e $1/.installed ]]; then return; fi
  build/peers/bin/python -m pip install -q --no-deps --upgrade --target "$1" "${@:2}"
  touch "$1/.installed"
}

# use RELEASE CHIP PACKAGE...: sets up the stand-in driver with that NVRTC, and an empty cache.
use() {
  local folder=$matrix/nvrtc-$1
  install "$folder" "${@:3}"
  ASSAY_NVRTC=$(find "$folder" -name 'libnvrtc.so.*')
  export ASSAY_NVRTC ASSAY_FSROOT=$folder XDG_CACHE_HOME=$folder/cache-$BASHPID \
    LD_LIBRARY_PATH=$PWD/build/tests/mock_cuda MOCK_CUDA_COUNT=1 MOCK_CUDA_READS_PTX=1 \
    MOCK_CUDA_MAJOR=$(($2 / 10)) MOCK_CUDA_MINOR=$(($2 % 10))
  mkdir "$XDG_CACHE_HOME"
  trap 'rm -rf "$XDG_CACHE_HOME"' EXIT
}

# exits STATUS COMMAND...
exits() {
  local status=0
  "${@:2}" || status=$?
  ((status == $1))
}

cases() {
  use "$@"
  exits 1 "$assay" check -d cuda --without cuBLAS --without cuFFT --without cuSOLVER \
    --without cuSPARSE -o "$XDG_CACHE_HOME/results.json" >/dev/null
  python3 ci/matrix/compiled.py "$XDG_CACHE_HOME/results.json" "$1"
}

# A probe stops at its first wrong value, so a check does not reach all of its kernels.
probes_and_ceilings() {
  use "$@"
  local names results=$XDG_CACHE_HOME/results.json
  # cuBLASLt's algorithms come compiled, and need a cuBLAS that serves the chip.
  mapfile -t names < <("$assay" list -d cuda -k probe: | cut -d: -f2 | grep -v ^algorithms-)
  build/tests/compile_probes "${names[@]}"
  MOCK_CUDA_MICROSECONDS=1 MOCK_CUDA_MIB=64 exits 3 "$assay" bench -d cuda --without cuBLAS \
    --repeats 1 --case 'a; a=f32[77]; cache=hot' -o "$results"
  grep -q f64_flops_per_s "$results"
  exits 1 grep nvrtcCompileProgram "$results"
}

# toolkit RELEASE OLDEST NEWEST PACKAGE...
toolkit() {
  for chip in "$2" "$3"; do
    entry "NVRTC $1, sm_$chip, cases" cases "$1" "$chip" "${@:4}"
    entry "NVRTC $1, sm_$chip, probes and ceilings" probes_and_ceilings "$1" "$chip" "${@:4}"
  done
}

if [[ ! -e build/tests/mock_cuda ]]; then
  echo "This part needs a build with the CUDA backend; set CUDAToolkit_ROOT to a toolkit" >&2
  exit 3
fi
toolkit 11.8 35 90 nvidia-cuda-nvrtc-cu11==11.8.89 nvidia-cuda-runtime-cu11==11.8.89
toolkit 12.0 50 90 nvidia-cuda-nvrtc-cu12==12.0.140 nvidia-cuda-runtime-cu12==12.0.146
toolkit 12.4 50 90 nvidia-cuda-nvrtc-cu12==12.4.127 nvidia-cuda-runtime-cu12==12.4.127
toolkit 13.0 75 121 nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96
