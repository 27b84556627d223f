"""The limits on input. A test holds docs/limits.md to them."""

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

#: Of a config's targets, and likewise of its gates, suites and systems.
CONFIG_ITEMS = 1000
#: Of a text that is split as a shell would.
COMMAND_CHARACTERS = 100_000
PATTERN_ALTERNATIVES = 1000
#: What braces may add to the patterns of one file.
BRACED_MEGABYTES = 16
REGEX_CHARACTERS = 10_000
REGEX_SECONDS = 2
#: It keeps a time-out within what poll(2) takes.
TIMEOUT_SECONDS = 1_000_000

WORKERS = 1024
#: Of shards, repeats, retries and deaths in a row.
COUNT = 1_000_000
