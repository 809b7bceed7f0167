package main

import (
	"log/slog"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/link/brokerflag"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "edgeruled (--config FILE | --model MODEL --broker URL --id ID --state-dir DIR)",
		Short: "Run a model: inputs and decisions over MQTT or Modbus, each decision logged first",
		Example: `  edgeruled --config /etc/edgerule/edgeruled.toml
  edgeruled --model battery.edgerule --broker mqtt://localhost --id site1 --state-dir /var/lib/edgerule`,
		Args: cobra.NoArgs,
	}
	prepare := deviceFlags(command)
	command.RunE = func(c *cobra.Command, _ []string) error {
		d, err := prepare()
		if err != nil {
			return err
		}
		// The collector works harder near this limit, which keeps the process within 25 MB for a usual model.
		// A shop's items each have series, and a limit below what those hold would keep it working all the time.
		const seriesBytes = 1500
		debug.SetMemoryLimit(int64(10<<20 + 4*len(d.Model.Bytes()) + seriesBytes*len(d.Model.Parts().Problem.Sources())))
		options := controllerOptions(d)
		options.Logger = slog.New(slog.NewTextHandler(c.ErrOrStderr(), nil))
		unmapStartupPages()
		return serve(c.Context(), d, options)
	}
	return command
}

// deviceFlags adds the flags that describe a device, and returns a function that makes the daemon from them.
func deviceFlags(command *cobra.Command) func() (*daemon.Daemon, error) {
	var path string
	config := daemon.Defaults()
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&path, "config", "", "the device's TOML `file`; the other flags override its keys")
	flags.StringVar(&config.Model, "model", "", "the model `file`")
	brokerflag.AddID(flags, &config.ID)
	stateDirFlag(command, &config.StateDir)
	flags.BoolVar(&config.Shadow, "shadow", false, "decide and log, and publish no setpoint")
	flags.StringVar(&config.TrustedKeysFile, "trusted-keys", "", "a `file` of the public keys whose models are taken over the network (default: none)")
	flags.StringVar(&config.Web.Address, "web", "", "serve the live page on this `address`: :8080 for this machine, 0.0.0.0:8080 for the network")
	flags.StringVar(&config.Web.PasswordFile, "web-password-file", "", "a `file` with the page's password, which the network needs")
	brokerflag.Add(flags, (*mqtt.Broker)(&config.Broker))
	return func() (*daemon.Daemon, error) {
		if path != "" {
			if err := readUnderFlags(path, config, flags); err != nil {
				return nil, err
			}
			return daemon.New(config)
		}
		if err := requireFlags(config, flags); err != nil {
			return nil, err
		}
		return daemon.New(config)
	}
}

// requireFlags checks that the flags alone describe a device.
func requireFlags(config *daemon.Config, flags *pflag.FlagSet) error {
	required := []string{"model", "state-dir"}
	if config.Broker.URL != "" || !config.HasInput() {
		required = []string{"model", "broker", "id", "state-dir"}
	}
	for _, name := range required {
		if flags.Lookup(name).Value.String() == "" {
			return cli.WrongCall("--%s is missing: give --config, or --model, --state-dir, and either --web or --broker with --id", name)
		}
	}
	return nil
}

// readUnderFlags reads a file into config, and then applies the given flags again, so that they override its keys.
func readUnderFlags(path string, config *daemon.Config, flags *pflag.FlagSet) error {
	given := map[pflag.Value]string{}
	flags.Visit(func(flag *pflag.Flag) { given[flag.Value] = flag.Value.String() })
	read, err := daemon.Read(path)
	if err != nil {
		return err
	}
	*config = *read
	for value, text := range given {
		if err := value.Set(text); err != nil {
			return err
		}
	}
	return nil
}
