#!/usr/bin/env bash
# Cross-builds everything for aarch64, and judges `cpu` under qemu-user: as a Grace, with SVE2, and
# as a Jetson Orin, with NEON. LEVEL=quick runs that level instead of `smoke`.
# shellcheck source=ci/matrix/common.sh
source "$(dirname "$0")/common.sh"

work=$(realpath "$matrix")/aarch64
here=$PWD/ci/matrix/aarch64

# unpack NAME RELEASE PACKAGE...: Debian's arm64 packages and those that they need, in $work/NAME.
unpack() {
  local root=$work/$1 state=$work/apt-$2 file
  if [[ -e $root/.installed ]]; then return; fi
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$state"
    -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
  rm -rf "$root" "$state"
  mkdir -p "$state"/{lists,archives}/partial "$root/usr/lib"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "http://deb.debian.org/debian $2 main" >"$state/sources.list"
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends "${@:3}"
  ln -s usr/lib "$root/lib"
  for file in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink -C "$root"
  done
  find "$root" -type l -lname '/*' | while read -r file; do
    ln -sfnr "$root$(readlink "$file")" "$file"
  done
  # update-alternatives would make these two.
  ln -s openblas-pthread/libopenblas.so.0 "$root/usr/lib/aarch64-linux-gnu/"
  ln -s ../openblas-pthread/pkgconfig/openblas.pc "$root/usr/lib/aarch64-linux-gnu/pkgconfig/"
  rm -rf "$state"
  touch "$root/.installed"
}

libraries=(libc6-dev libgomp1 libcjson-dev libmd-dev libmpfr-dev libmpc-dev libsqlite3-dev
  zlib1g-dev libfftw3-dev libopenblas-dev ocl-icd-opencl-dev)

build() {
  ci/setup.sh matrix
  unpack bookworm bookworm "${libraries[@]}" gcc libdlpack-dev librandom123-dev libcmocka-dev \
    libclblast-dev
  aarch64-linux-gnu-gcc -O -shared -fPIC "$here/exec_in_qemu.c" -o "$work/exec_in_qemu.so"
  cmake -S . -B build/aarch64 --toolchain "$here/toolchain.cmake" \
    "-DCMAKE_SYSROOT=$work/bookworm" -DASSAY_TESTS=ON -DASSAY_WERROR=ON
  cmake --build build/aarch64 --parallel "$(nproc)"
}

emulated_gcc() { qemu-aarch64 -L "$work/bookworm" "$work/bookworm/usr/bin/aarch64-linux-gnu-gcc-12" "$@"; }

# emulate grace|orin: has qemu, GCC and assay see that processor.
emulate() {
  export QEMU_LD_PREFIX=$work/bookworm QEMU_SET_ENV=LD_PRELOAD=$work/exec_in_qemu.so
  export GCC_CPUINFO=$here/cpuinfo-$1.txt ASSAY_CC=$here/cc ASSAY_FSROOT=$work/$1
  export OCL_ICD_VENDORS=$work/$1/vendors
  # qemu 7.2 has neither core, so these have their vectors.
  case $1 in
    grace) export QEMU_CPU=max,sve-default-vector-length=16,pauth-impdef=on ;;
    orin) export QEMU_CPU=cortex-a76 ;;
  esac
  mkdir -p "$ASSAY_FSROOT"/{proc,vendors,sys/devices/system/cpu/cpu0/cache/index0}
  cp "$GCC_CPUINFO" "$ASSAY_FSROOT/proc/cpuinfo"
  echo 1000000K >"$ASSAY_FSROOT/sys/devices/system/cpu/cpu0/cache/index0/size"
  NATIVE=$(emulated_gcc -mcpu=native -### -E -xc /dev/null 2>&1 | grep /cc1 | grep -oE -- '-mcpu=[^" ]+')
  export NATIVE
}

arm_assay() { qemu-aarch64 build/aarch64/bin/assay "$@"; }

unit_tests() {
  emulate orin
  ctest --test-dir build/aarch64 --output-on-failure --no-tests=error \
    -R '^test_(library|oracle|fast_accept|verified_cache|shipped_defects)$'
}

# judge PROCESSOR NAME
judge() {
  emulate "$1"
  arm_assay check -d cpu --level "${LEVEL:-smoke}" --timeout 600 -o "$work/$1.json"
  python3 - "$work/$1.json" "$2" <<'PYTHON'
import json, sys
(cpu,) = json.load(open(sys.argv[1]))["devices"]
assert (cpu["name"], cpu["platform"]) == (sys.argv[2], "aarch64"), cpu
assert cpu["capabilities"]["fp16_arithmetic"] and cpu["capabilities"]["cache_bytes"] == 1024000000, cpu
PYTHON
}

large_pages() {
  emulate orin
  QEMU_PAGESIZE=65536 arm_assay check -d cpu --level smoke --suite mapreduce --suite blas
}

# arm64's own GCC, which is given -mcpu=native itself. Only its assembler and linker are not emulated.
own_compiler() {
  emulate grace
  mkdir -p "$work/bin"
  ln -sf /usr/bin/aarch64-linux-gnu-as "$work/bin/as"
  ln -sf /usr/bin/aarch64-linux-gnu-ld "$work/bin/ld"
  cat >"$work/bin/cc" <<END
#!/bin/sh
exec qemu-aarch64 $work/bookworm/usr/bin/aarch64-linux-gnu-gcc-12 -B$work/bin/ -fno-use-linker-plugin \\
  --sysroot=$work/bookworm "\$@"
END
  chmod +x "$work/bin/cc"
  ASSAY_CC=$work/bin/cc arm_assay check -d cpu --case "a * b + a; a=f32[1000]; b=f32[1000]" \
    --case "sum(a); a=f16[1000]" --case "astype(a, i8); a=i32[1000]"
}

# has_code CASE PATTERN: the case passes, and its kernel has such an instruction.
has_code() {
  export LISTING=$work/listing.txt
  rm -rf "$LISTING" "$work/cache"
  XDG_CACHE_HOME=$work/cache arm_assay check -d cpu --case "$1"
  # The last file that was compiled is the case's.
  tac "$LISTING" | sed '/file format/,$d' >"$work/kernel.txt"
  grep -E -m 3 "$2" "$work/kernel.txt"
}

# vectorises PROCESSOR: b, s and d are registers of NEON or SVE, by the size of their lanes.
vectorises() {
  emulate "$1"
  local b='(v[0-9]+\.16b|z[0-9]+\.b)' s='(v[0-9]+\.4s|z[0-9]+\.s)' d='(v[0-9]+\.2d|z[0-9]+\.d)'
  has_code "a * b + a; a=f32[100000]; b=f32[100000]" "fmul\s+$s"
  if grep -E 'fmla|fmad' "$work/kernel.txt"; then return 1; fi # each operation must round
  has_code "sqrt(a) / b; a=f64[100000]; b=f64[100000]" "fsqrt\s+$d"
  has_code "a + b; a=i8[100000]; b=i8[100000]" "add\s+$b"
  has_code "a + b; a=f16[100000]; b=f16[100000]" "fadd\s+$s"
  has_code "where(a < b, a, b); a=f32[100000]; b=f32[100000]" "fcm[a-z]+\s+($s|p[0-9]+\.s)"
  has_code "sum(a); a=f32[100000]" "fadd\s+$s"
  has_code "sum(a, axis=0); a=f64[1000,300]" "fadd\s+$d"
  has_code "max(a); a=i32[100000]" "(smax|cmg[te])\s+$s"
  has_code "a.T + b; a=f32[600,600]; b=f32[600,600]" "zip1\s+v"
}

# vector_math VERSION: with that glibc in $work/glibc-VERSION.
vector_math() {
  emulate orin
  export QEMU_LD_PREFIX=$work/glibc-$1
  arm_assay devices -d cpu | grep -E "driver +glibc $1"
  has_code "exp(a); a=f32[100000]" "_ZGVnN4v_expf"
  arm_assay check -d cpu --suite math --timeout 600
}

debian_13() {
  unpack glibc-2.41 trixie "${libraries[@]}"
  vector_math 2.41
}

# The first with these functions, and that of Ubuntu 24.04.
conda_glibc() {
  local root=$work/glibc-2.39 from=$matrix/aarch64-glibc-2.39/aarch64-conda-linux-gnu/sysroot/lib64
  conda aarch64-glibc-2.39 sysroot_linux-aarch64=2.39
  rm -rf "$root"
  cp -al "$work/bookworm" "$root"
  cp -L --remove-destination "$from"/{ld-linux-aarch64.so.1,libc.so.6,libm.so.6,libmvec.so.1} \
    "$root/usr/lib/aarch64-linux-gnu/"
  ln -s libmvec.so.1 "$root/usr/lib/aarch64-linux-gnu/libmvec.so"
  ln -s usr/lib/aarch64-linux-gnu "$root/lib64" # where that loader looks
  vector_math 2.39
}

entry "aarch64, build" build
entry "aarch64, unit tests" unit_tests
entry "aarch64, Grace" judge grace "Arm Neoverse V2"
entry "aarch64, Jetson Orin" judge orin "Arm Cortex-A78AE"
entry "aarch64, pages of 64 KiB" large_pages
entry "aarch64, its own GCC" own_compiler
entry "aarch64, vector code for Grace" vectorises grace
entry "aarch64, vector code for Orin" vectorises orin
entry "aarch64, vector math of glibc 2.39" conda_glibc
entry "aarch64, vector math of glibc 2.41" debian_13
