#!/usr/bin/env bash
# The part of ci/setup.sh for RHEL, Rocky Linux, AlmaLinux and Fedora.
# For tests, ASSAY_FSROOT names a folder that stands for /.
set -euo pipefail
cd "$(dirname "$0")/.."
purpose=$1

say() { echo "ci/setup.sh: $*" >&2; }
say "this path, with dnf, is untested: it has run only against a stand-in for dnf"

# shellcheck disable=SC1091
read -r system release < <(. "${ASSAY_FSROOT:-}/etc/os-release" && echo "$ID ${VERSION_ID%%.*}")

needed=(make cmake pkgconf-pkg-config binutils cjson-devel git-core)
# Not every release has these.
wanted=()
case $purpose in
  tarball) ;;
  run)
    if [[ $system != fedora ]] && ((release < 9)); then
      say "the MPFR and SQLite of this release are too old. Build with packaging/tarball.sh instead"
      exit 3
    fi
    needed+=(gcc glibc-devel libmd-devel mpfr-devel libmpc-devel sqlite-devel openblas-devel zlib-devel)
    wanted=(fftw-devel ocl-icd-devel opencl-headers clblast pocl python3-matplotlib python3-jinja2)
    ;;
  *) say "'$purpose' needs Debian or Ubuntu"; exit 3 ;;
esac

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "as root, run: $*"
    exit 3
  fi
}

lacking() {
  local package
  for package; do rpm -q --whatprovides "$package" >/dev/null || echo "$package"; done
}

# EPEL has cJSON, libmd and matplotlib. CodeReady Builder has the headers of OpenBLAS and OpenCL.
repositories=()
add_repositories() {
  local epel=epel-release builder=crb
  if ((release < 9)); then builder=powertools; fi
  if [[ $system == rhel ]]; then
    epel=https://dl.fedoraproject.org/pub/epel/epel-release-latest-$release.noarch.rpm
    builder="codeready-builder-for-rhel-$release-*-rpms"
  fi
  if [[ $(lacking epel-release) ]]; then
    say "installing with dnf: $epel"
    as_root dnf install -y -q "$epel"
  fi
  repositories=("--enablerepo=$builder")
}

mapfile -t missing < <(lacking "${needed[@]}")
mapfile -t optional < <(lacking "${wanted[@]}")
# Optional packages alone do not call for dnf again, since this release may never have them.
if ((${#missing[@]})); then
  if [[ $system != fedora ]]; then add_repositories; fi
  say "installing with dnf: ${missing[*]} ${optional[*]}"
  # Without strict, dnf passes over a name that no repository has.
  as_root dnf install -y -q --setopt=strict=0 "${repositories[@]}" "${missing[@]}" "${optional[@]}"
  mapfile -t missing < <(lacking "${needed[@]}")
  mapfile -t optional < <(lacking "${wanted[@]}")
fi
if ((${#missing[@]})); then
  say "dnf did not install ${missing[*]}; check that EPEL and CodeReady Builder are available"
  exit 3
fi
if ((${#optional[@]})); then
  say "not installed, and not needed to build: ${optional[*]}. docs/installing.md says what they are for"
fi

# fetch_headers FOLDER REPOSITORY TAG: RHEL and EPEL have no package of these.
fetch_headers() {
  if [[ -d ${ASSAY_FSROOT:-}/usr/include/$1 || -d build/headers/$1 ]]; then return; fi
  say "cloning $3 of $2, for build/headers/$1"
  rm -rf build/headers/clone
  git -c advice.detachedHead=false clone -q --depth 1 --branch "$3" "$2" build/headers/clone
  mv "build/headers/clone/include/$1" build/headers/
  rm -rf build/headers/clone
}
fetch_headers Random123 https://github.com/DEShawResearch/random123.git v1.14.0
if [[ $purpose == run ]]; then fetch_headers dlpack https://github.com/dmlc/dlpack.git v0.8; fi
