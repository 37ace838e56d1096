# The compilers that Debian lacks, without the dependencies that only running a kernel needs.
TEST_SETUP += build/nvcc build/rocm

build/nvcc:
	@tools/setup/install-conda $@ --no-deps $(addsuffix =13.0,cuda-nvcc-tools cuda-nvvm-tools cuda-nvdisasm \
		$(addsuffix _linux-64,cuda-nvcc-dev cuda-nvvm-dev cuda-cudart-dev cuda-crt-dev cuda-cccl))

build/rocm:
	@tools/setup/install-conda $@ --no-deps hip-runtime-amd=6.3.3 rocm-comgr=6.3.3 rocm-device-libs=6.4.3 libllvm19 libxml2-16 libiconv icu libnuma
