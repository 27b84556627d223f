# Confirmed defects of Oclgrind. See docs/known-failures.md for the keys, and for what confirms one.
known:
  # Right on NVIDIA's OpenCL and on PoCL 5.0.
  - reason: Oclgrind's linear filter gives wrong colours inside the image with CLK_ADDRESS_NONE.
    platform: Oclgrind
    driver_version: "21.10"
    message: "^stored components: "
    pattern: runtime/test_opencl_images.py::test_sampling_follows_the_formulas[*-NONE-LINEAR]
