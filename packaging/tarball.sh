#!/usr/bin/env bash
# Makes a tarball that runs on glibc 2.28 and later, as on RHEL 8, and prints its path. The compiler
# and the libraries come from conda-forge, by micromamba. Arguments go to CMake:
#   packaging/tarball.sh -DASSAY_CARRY_CUDA=ON
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/tarball
tools=$work/tools

if ! command -v micromamba >/dev/null; then
  echo "packaging/tarball.sh needs micromamba: https://mamba.readthedocs.io says how to install it" >&2
  exit 3
fi
ci/setup.sh tarball

machine=$(uname -m)
platform=linux-${machine/x86_64/64}
loader=ocl-icd=2.3.4
packages=("gcc_impl_$platform=11.4" "sysroot_$platform=2.28" mpfr=4.2.2 mpc=1.4.0 libsqlite=3.46.1
  libmd=1.1.0 openblas=0.3.34 clblast=1.5.2 "$loader" opencl-headers dlpack=1.3 zlib=1.3.1
  fftw=3.3.10) # only for its header, since FFTW is under the GPL
create() { micromamba create -q -y --override-channels -c conda-forge -p "$@" >&2; }
if [[ ! -e $tools/wanted || $(<"$tools/wanted") != "${packages[*]}" ]]; then
  echo "Installing with micromamba into build/tarball/tools: ${packages[*]}" >&2
  rm -rf "$work"
  create "$tools" "${packages[@]}"
  # That OpenCL loader looks for drivers in $tools. Relocated to /, it reads the node's /etc/OpenCL.
  create "$work/loader" --relocate-prefix / "$loader"
  cp -a --remove-destination "$work"/loader/lib/libOpenCL.so* "$tools/lib/"
  # The compiler would write $tools into the search path of every program.
  sed -i 's/-rpath /-rpath-link /' "$tools"/lib/gcc/*/*/specs
  echo "${packages[*]}" >"$tools/wanted"
fi

# conda-forge lacks cJSON, Random123 and VkFFT. They are copied, so that the build sees nothing else of this system.
mkdir -p "$work/system"/{include,lib/pkgconfig}
cp -aL "$(pkg-config --variable=libdir libcjson)"/libcjson.so.1 "$work/system/lib/"
ln -sf libcjson.so.1 "$work/system/lib/libcjson.so"
cp -a "$(pkg-config --variable=includedir libcjson)/cjson" "$work/system/include/"
cat >"$work/system/lib/pkgconfig/libcjson.pc" <<END
Name: libcjson
Description: This system's cJSON
Version: $(pkg-config --modversion libcjson)
Libs: -L$work/system/lib -lcjson
Cflags: -I$work/system/include
END
for folder in /usr/include/Random123 build/headers/Random123; do
  if [[ -d $folder ]]; then cp -a "$folder" "$work/system/include/"; fi
done
if [[ -f /usr/include/vkFFT.h ]]; then cp -a /usr/include/vkFFT.h "$work/system/include/"; fi
if ! packaging/check-symbols.sh "$work/system" >/dev/null; then
  echo "This system's cJSON is too new for the tarball. Make it on Debian 12 or RHEL 8" >&2
  exit 3
fi

export PKG_CONFIG_LIBDIR=$tools/lib/pkgconfig:$work/system/lib/pkgconfig PKG_CONFIG_PATH=
cmake -S . -B "$work/build" "-DCMAKE_C_COMPILER=$tools/bin/$machine-conda-linux-gnu-gcc" \
  "-DCMAKE_PREFIX_PATH=$tools;$work/system" "-DCMAKE_BUILD_RPATH=$tools/lib" "$@" >&2
cmake --build "$work/build" --parallel "$(nproc)" >&2

rm -rf "$work/package" "$work"/*.tar.gz
cpack --config "$work/build/CPackConfig.cmake" -G TGZ -B "$work/package" >&2
packaging/check-symbols.sh "$work/package/_CPack_Packages" >&2
mv "$work"/package/*.tar.gz "$work/"
rm -rf "$work/package"
echo "$work"/*.tar.gz
