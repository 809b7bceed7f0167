# make dist puts the programs and the profiles beside this file.
FROM ghcr.io/home-assistant/base:3.22
ARG BUILD_ARCH
ARG BUILD_VERSION
LABEL io.hass.version="${BUILD_VERSION}" io.hass.type="addon" io.hass.arch="${BUILD_ARCH}"

COPY ${BUILD_ARCH}/edgeruled /usr/bin/edgeruled
COPY home-assistant.toml standalone.toml run.sh /opt/edgerule/
# Copying over Samba loses the files' modes.
RUN chmod a+x /usr/bin/edgeruled /opt/edgerule/run.sh

CMD ["/opt/edgerule/run.sh"]
