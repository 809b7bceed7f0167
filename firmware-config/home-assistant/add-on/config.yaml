name: edgerule
version: "0.0.0" # make dist fills it in
slug: edgerule
description: Plans a home battery from prices, load and solar power.
arch:
  - aarch64
  - amd64
init: false
services:
  - mqtt:want
# For Modbus RTU.
uart: true
ports:
  8080/tcp: null
ports_description:
  8080/tcp: The live page, once edgeruled.toml turns it on
map:
  - type: addon_config
    read_only: false
# The log's file cannot be copied while it is written.
backup: cold
timeout: 15
options: {}
schema: {}
