#!/usr/bin/with-contenv bashio
# shellcheck shell=bash
set -e

config=/config/edgeruled.toml
state=/data/state
profile=standalone
broker=()
if bashio::services.available mqtt; then
	profile=home-assistant
	scheme=mqtt
	if bashio::var.true "$(bashio::services mqtt ssl)"; then
		scheme=mqtts
	fi
	# A file keeps the password out of the list of processes.
	password=$(mktemp)
	bashio::services mqtt password >"$password"
	broker=(--broker "$scheme://$(bashio::services mqtt host):$(bashio::services mqtt port)"
		--username "$(bashio::services mqtt username)" --password-file "$password")
fi

if [ ! -e $config ]; then
	cp /opt/edgerule/$profile.toml $config
	bashio::log.info "Wrote edgeruled.toml to this add-on's folder under addon_configs. Put model.edgerule beside it."
fi
if [ $profile = standalone ] && ! grep -q '^[^#]*modbus' $config; then
	bashio::exit.nok "Start the Mosquitto add-on first, or give edgeruled.toml a Modbus device."
fi

edgeruled --config $config --state-dir $state "${broker[@]}" &
daemon=$!
trap 'kill $daemon' TERM INT
wait $daemon || true # a signal ends this wait early
status=0
wait $daemon || status=$?
# After a crash, this hands back the Modbus devices that were left under a command.
edgeruled release --state-dir $state
exit $status
