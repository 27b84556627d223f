"""The limits on input, which docs/commands.md lists."""

MEGABYTE = 1 << 20

CONFIG_MEGABYTES = 1
PRELUDE_MEGABYTES = 1
#: Room for an entry for each of 100,000 cases.
KNOWN_MEGABYTES = 32
SOURCE_MEGABYTES = 64
JUNIT_MEGABYTES = 256
RESULTS_MEGABYTES = 2048

YAML_DEPTH = 32
YAML_VALUES = 2_000_000
#: What aliases may add to a file when they are expanded.
ALIASED_VALUES = 100_000
ALIASED_MEGABYTES = 16
JUNIT_DEPTH = 100

PATTERN_ALTERNATIVES = 1000
#: What braces may add to the patterns of one file.
BRACED_MEGABYTES = 16
REGEX_SECONDS = 2
#: It keeps a time-out within what poll(2) takes.
TIMEOUT_SECONDS = 1_000_000

WORKERS = 1024
