#!/usr/bin/env bash
# The tarball of packaging/tarball.sh, in root folders that have only what RHEL 8 or 9 has: its
# glibc, and its versions of GCC, libstdc++ and Python. The kernel is this machine's.
# LEVEL=quick runs that level on `cpu`.
# shellcheck source=ci/matrix/common.sh
source "$(dirname "$0")/common.sh"

matrix=$(realpath "$matrix") # links to it would lead nowhere inside a root
target=$(uname -m)-conda-linux-gnu

make_tarball() {
  packaging/tarball.sh
  rm -rf "$matrix/tarball"
  mkdir "$matrix/tarball"
  tar -xf build/tarball/*.tar.gz -C "$matrix/tarball" --strip-components 1
  packaging/check-symbols.sh "$matrix/tarball"
}

# make_root NAME GLIBC GCC PYTHON_PACKAGE...: sets $root. conda-forge's sysroots hold the RPMs of
# those systems' glibc. Python has a prefix of its own, since it brings a newer libstdc++.
make_root() {
  local tools=$matrix/$1 program
  conda "$1" "sysroot_linux-64=$2" "gcc_impl_linux-64=$3" "libstdcxx-ng=$3" "libgcc-ng=$3"
  conda "$1-python" "${@:4}"
  root=$tools/root
  rm -rf "$root"
  cp -a "$tools/$target/sysroot" "$root"
  cp -aL "$tools"/lib/{libstdc++.so.6,libgcc_s.so.1} "$root/lib64/"
  mkdir -p "$root"/{dev,proc,sys,tmp,opt/assay} "$root$matrix"
  for program in cc as ld; do ln -s "$tools/bin/$target-$program" "$root/usr/bin/$program"; done
  ln -s "$matrix/$1-python/bin/python3" "$root/usr/bin/python3"
  ln -s "$tools/bin/$target-gcc" "$root/usr/bin/gcc"
}

# inside COMMAND...: runs it in $root, with the tarball in /opt/assay.
inside() {
  # shellcheck disable=SC2016
  unshare --map-root-user --mount bash -ec '
    for folder in /dev /proc /sys "$matrix"; do mount --rbind "$folder" "$0$folder"; done
    mount --bind "$matrix/tarball" "$0/opt/assay"
    exec env -i PATH=/opt/assay/bin:/usr/bin HOME=/tmp /usr/sbin/chroot "$0" "$@"' "$root" "$@"
}

judge_cpu() {
  inside assay devices -d cpu | tee "$root/tmp/devices.txt"
  grep -E "driver +glibc $1\$" "$root/tmp/devices.txt"
  grep -E " cc .* $2" "$root/tmp/devices.txt"
  inside assay run -d cpu --level smoke -o /tmp/out 2>&1 | tee "$root/tmp/run.txt"
  if [[ ${LEVEL:-} ]]; then inside assay check -d cpu --level "$LEVEL" --without FFTW -o /tmp/level.json; fi
}

rhel8() {
  make_root rhel8 2.28 8.5.0 python=3.6 matplotlib-base jinja2
  judge_cpu 2.28 8.5
  grep "the report needs Python" "$root/tmp/run.txt"
  inside assay track add /tmp/out/results.json

  # shellcheck disable=SC2016
  sed -n '/^```c$/,/^```$/{/^```$/q;/^```/!p}' docs/library.md >"$root/tmp/example.c"
  inside cc /tmp/example.c -o /tmp/example -I/opt/assay/include -L/opt/assay/lib -lassay \
    -Wl,-rpath,/opt/assay/lib,-rpath-link,"$root/lib64:/opt/assay/lib/assay/carried"
  [[ $(inside /tmp/example) == "14 77" ]]
}

# The carried loader must find a driver in /etc/OpenCL/vendors, and the carried CLBlast must work.
rhel8_opencl() {
  make_root rhel8 2.28 8.5.0 python=3.6 matplotlib-base jinja2
  conda rhel8-pocl pocl=6.0 # the LLVM of older builds does not know the newest processors
  mkdir -p "$root/etc/OpenCL/vendors"
  realpath "$matrix/rhel8-pocl/lib/libpocl.so" >"$root/etc/OpenCL/vendors/pocl.icd"
  inside assay check -d opencl --level smoke --suite blas --suite mapreduce
}

# EPEL 9 has matplotlib 3.4.
rhel9() {
  make_root rhel9 2.34 11.4.0 python=3.9 matplotlib-base=3.4 jinja2=2.11 "markupsafe<2" "numpy<1.24"
  judge_cpu 2.34 11.4
  [[ -s $root/tmp/out/index.html ]]
  inside assay accuracy -d cpu --case "sin(a); a=f32[64]" -o /tmp/accuracy.json
  [[ -s $root/tmp/accuracy.report/index.html ]]
}

entry "tarball for glibc 2.28" make_tarball
entry "tarball, glibc 2.28, GCC 8, Python 3.6" rhel8
entry "tarball, glibc 2.28, PoCL" rhel8_opencl
entry "tarball, glibc 2.34, GCC 11, Python 3.9" rhel9
