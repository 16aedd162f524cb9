"""How much input is accepted. Each limit is far above real use; docs/log-formats.md lists them."""

MIB = 2**20

LINE_BYTES = 16 * MIB
# A longer line is passed over and reported, because the grammar costs about a microsecond a byte.
ROW_BYTES = 64 * 1024
ROWS = 20_000_000
COLUMNS = 500
# A JSON document is held in memory whole, unlike everything else.
DOCUMENT_BYTES = 256 * MIB
DECOMPRESSED_BYTES = 16 * 1024 * MIB
# Logs shrink 5 to 50 times. The ratio stops a bomb long before its size would.
EXPANSION = 500
EXPANSION_FROM_BYTES = 64 * MIB
