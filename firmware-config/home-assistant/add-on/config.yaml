name: edgerule
version: "0.0.0" # make dist fills it in
slug: edgerule
description: Plans a home battery from prices, load and solar power.
arch:
  - aarch64
  - amd64
init: false
services:
  - mqtt:need
map:
  - type: addon_config
    read_only: false
# The log's file cannot be copied while it is written.
backup: cold
timeout: 15
options: {}
schema: {}
