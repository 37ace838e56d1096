name: tracedeck
version: ${PACKAGE_VERSION}
version_schema: none
arch: amd64
section: devel
license: MIT
maintainer: The Tracedeck project
description: |
  GPU and CPU profiler: the command line
  Captures OpenCL, Vulkan, CUDA and HIP programs and their CPU stacks, with no
  change to the program and no root. It needs no window system.
contents:
  - {src: build/dist-work/cli/usr, dst: /usr, type: tree}
overrides:
  deb:
    depends: ["libc6 (>= ${GLIBC})"]
    recommends: [ocl-icd-libopencl1, pocl-opencl-icd | opencl-icd, openssh-client]
  rpm:
    depends: ["glibc >= ${GLIBC}"]
    recommends: [ocl-icd, openssh-clients]
