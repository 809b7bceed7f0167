// Package brokerflag has the flags with which both programs name a broker and a controller.
package brokerflag

import (
	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/link/mqtt"
)

// Add adds --broker and the flags for signing in to it.
func Add(flags *pflag.FlagSet, broker *mqtt.Broker) {
	flags.StringVar(&broker.URL, "broker", "", "the MQTT broker's `URL`, such as mqtt://host:1883 or mqtts://host:8883")
	flags.StringVar(&broker.Username, "username", "", "the user `name` at the broker")
	flags.StringVar(&broker.PasswordFile, "password-file", "", "a `file` that holds the password")
	flags.StringVar(&broker.CAFile, "ca-file", "", "a PEM `file` of the certificates to trust, or of the broker's own to pin it (default: the system's)")
	flags.StringVar(&broker.CertFile, "cert-file", "", "the client certificate's PEM `file`")
	flags.StringVar(&broker.KeyFile, "key-file", "", "the PEM `file` of the client certificate's key")
}

// AddID adds --id.
func AddID(flags *pflag.FlagSet, id *string) {
	flags.StringVar(id, "id", "", "the controller's `name`: its topics are under edgerule/<name>/")
}
