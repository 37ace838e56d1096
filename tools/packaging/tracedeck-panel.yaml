name: tracedeck-panel
version: ${PACKAGE_VERSION}
version_schema: none
arch: amd64
section: devel
license: MIT
maintainer: The Tracedeck project
description: |
  GPU and CPU profiler: the desktop panel
  Pick a program, click, and read the capture in the built-in viewers.
contents:
  - {src: build/dist-work/panel/usr, dst: /usr, type: tree}
overrides:
  deb:
    depends: ["tracedeck (= ${PACKAGE_VERSION})", libgl1, libx11-6]
    recommends: [libxcursor1, libxi6, libxinerama1, libxrandr2, xdg-utils]
  rpm:
    depends: ["tracedeck = ${PACKAGE_VERSION}", "libGL.so.1()(64bit)", "libX11.so.6()(64bit)"]
    recommends: [libXcursor, libXi, libXinerama, libXrandr, xdg-utils]
