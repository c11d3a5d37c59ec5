# The toolchain of the manylinux wheels. MERCER_KIT is the folder of compilers and libraries that
# scripts/build_wheels.py lays out for MERCER_MACHINE. No library comes from anywhere else.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MERCER_KIT MERCER_MACHINE)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${MERCER_MACHINE})
set(CMAKE_LIBRARY_ARCHITECTURE ${MERCER_MACHINE}-linux-gnu)
set(CMAKE_C_COMPILER ${MERCER_KIT}/cc)
set(CMAKE_CXX_COMPILER ${MERCER_KIT}/c++)
set(CMAKE_CXX_COMPILER_LAUNCHER "")
# Zig's own runtime has a memcpy, an exp and more, which would take the place of glibc's tuned ones.
file(GLOB builtins ${MERCER_KIT}/usr/lib/llvm-*/lib/clang/*/lib/linux/*.builtins-${MERCER_MACHINE}.a)
set(CMAKE_CXX_STANDARD_LIBRARIES "-rtlib=none \"${builtins}\"")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)  # Zig refuses that flag.

set(CMAKE_FIND_ROOT_PATH ${MERCER_KIT})
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(MERCER_MPI OFF CACHE BOOL "")

set(FETCHCONTENT_FULLY_DISCONNECTED ON CACHE BOOL "")
set(FETCHCONTENT_SOURCE_DIR_FMT ${MERCER_KIT}/usr/src/fmt CACHE PATH "")
set(FETCHCONTENT_SOURCE_DIR_GOOGLETEST ${MERCER_KIT}/usr/src/googletest CACHE PATH "")
set(FETCHCONTENT_SOURCE_DIR_HWY ${MERCER_KIT}/usr/src/highway CACHE PATH "")
set(FETCHCONTENT_SOURCE_DIR_TBB ${MERCER_KIT}/usr/src/oneTBB CACHE PATH "")

# What a static libarchive decompresses with.
set(MERCER_CODECS
  ${MERCER_KIT}/usr/src/bzip2/libbz2.a
  ${MERCER_KIT}/usr/lib/${MERCER_MACHINE}-linux-gnu/liblzma.a
  ${MERCER_KIT}/usr/lib/${MERCER_MACHINE}-linux-gnu/libzstd.a)
