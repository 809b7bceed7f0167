#!/usr/bin/with-contenv bashio
# shellcheck shell=bash
set -e

config=/config/edgeruled.toml
if [ ! -e $config ]; then
	cp /opt/edgerule/home-assistant.toml $config
	bashio::log.info "Wrote edgeruled.toml to this add-on's folder under addon_configs. Put model.edgerule beside it."
fi

scheme=mqtt
if bashio::var.true "$(bashio::services mqtt ssl)"; then
	scheme=mqtts
fi
# A file keeps the password out of the list of processes.
password=$(mktemp)
bashio::services mqtt password >"$password"

exec edgeruled --config $config --state-dir /data/state \
	--broker "$scheme://$(bashio::services mqtt host):$(bashio::services mqtt port)" \
	--username "$(bashio::services mqtt username)" --password-file "$password"
